import { z } from 'zod';
import { isInside } from '../../access/caller.ts';
import { DAM_ROOT } from '../../aem/properties.ts';
import { assetSchema } from '../../assets/asset-schema.ts';
import { describeById } from '../../assets/describe-assets.ts';
import { Refusal } from '../../errors.ts';
import { folderPath } from '../../filing/names.ts';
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
    async ({ query, caller }) => {
      if (!isInside(caller.folders, folderPath(query.path.replace(DAM_ROOT, '')))) {
        throw new Refusal('not-found', 'No asset in your folders has this path.');
      }
      return describeById(context, await findByPath(context.catalog.db, query.path), caller);
    },
  );
};
