import { z } from 'zod';
import { recipeOf } from '../../catalog/results.ts';
import { takeIn } from '../../intake/intake.ts';
import { shortText } from '../../validation.ts';
import type { Routes } from '../app.ts';
import { readUpload } from '../multipart-upload.ts';
import { accepted, acceptedSchema } from '../replies.ts';

export const uploadRoutes: Routes = (app, context) => {
  const { blobs, catalog, config } = context;
  const schema = {
    summary: 'Upload files, as one batch',
    description:
      'A multipart form: optional `metadata` (a JSON object), `batchId` and `externalId` fields, ' +
      'and one or more `file` parts.',
    headers: z.looseObject({ 'idempotency-key': shortText(255).optional() }),
    response: { 202: acceptedSchema },
  };

  app.post('/uploads', { schema }, async (request, reply) => {
    const receipt = await blobs.staging(async (stage) => {
      const { files, batchId, ...shared } = await readUpload(request, config.limits, stage);
      const key = request.headers['idempotency-key'];
      const contents = files.map(({ name, blob }) => [name, blob.sha256]);
      return takeIn(catalog, {
        deliveries: files.map((file) => ({ ...file, ...shared })),
        batchId,
        receivedBy: request.caller.name,
        idempotency: key
          ? { key: `upload ${key}`, fingerprint: recipeOf('upload', contents, shared) }
          : undefined,
      });
    });
    return reply.status(202).send(await accepted(context, receipt));
  });
};
