import { z } from 'zod';
import { assetSchema } from '../../assets/asset-schema.ts';
import { describeById } from '../../assets/describe-assets.ts';
import { findByPath } from '../../metadata-csv/find-by-path.ts';
import { shortText } from '../../validation.ts';
import type { Routes } from '../app.ts';

export const metadataCsvRoutes: Routes = (app, context) => {
  app.get(
    '/assets/by-path',
    {
      config: { allow: 'approver' },
      schema: {
        summary: 'The asset at a path',
        querystring: z.strictObject({
          path: shortText(2000).describe('With or without /content/dam, or as AEM spelt it'),
        }),
        response: { 200: assetSchema },
      },
    },
    async ({ query }) => describeById(context, await findByPath(context.catalog.db, query.path)),
  );
};
