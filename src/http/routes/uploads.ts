import { z } from 'zod';
import { recipeOf } from '../../catalog/results.ts';
import { Refusal } from '../../errors.ts';
import { takeIn } from '../../intake/intake.ts';
import { pairSidecars } from '../../intake/sidecars.ts';
import { shortText } from '../../validation.ts';
import type { Routes } from '../app.ts';
import { readUpload } from '../multipart-upload.ts';
import { accepted, acceptedSchema } from '../replies.ts';

export const uploadRoutes: Routes = (app, context) => {
  const { blobs, config } = context;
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
      const pairs = pairSidecars(files, ({ name }) => name);
      if (pairs.length > 1 && shared.externalId !== undefined) {
        throw new Refusal('invalid', 'An externalId names one asset, so send it with one file.');
      }
      const key = request.headers['idempotency-key'];
      const contents = files.map(({ name, blob }) => [name, blob.sha256]);
      return takeIn(context, {
        deliveries: pairs.map(({ file, sidecar }) => ({
          ...file,
          ...shared,
          sidecar: sidecar?.blob,
        })),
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
