import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { requireVisible } from '../../assets/access/visibility.ts';
import { deliveryFields, acceptDeliveries, type Receipt } from '../../assets/intake/intake.ts';
import { requireFormFields } from '../../assets/intake/required-fields.ts';
import { pairSidecars } from '../../assets/metadata/sidecars.ts';
import { assetSchema } from '../../assets/views/asset-schema.ts';
import { describeById } from '../../assets/views/describe-assets.ts';
import { findNamesakes, namesakesSchema } from '../../assets/views/namesakes.ts';
import { Refusal } from '../../platform/errors.ts';
import { shortText } from '../../platform/validation.ts';
import { recipeOf } from '../../storage/catalog/results.ts';
import type { Routes } from '../app.ts';
import { actingAs } from '../authenticate.ts';
import { readUpload } from '../multipart-upload.ts';
import { accepted, acceptedSchema, idParams, listOf } from '../replies.ts';

export const uploadRoutes: Routes = (app, context) => {
  const config = { allow: 'contributor', whileClosed: true } as const;
  const headers = z.looseObject({ 'idempotency-key': shortText(255).optional() });

  function receiveForm(request: FastifyRequest, assetId?: string): Promise<Receipt> {
    const { caller } = request;
    return context.blobs.staging(async (stage) => {
      const { files, batchId, ...shared } = await readUpload(request, context.config.limits, stage);
      const pairs = pairSidecars(files, ({ name }) => name);
      if (pairs.length > 1 && (assetId ?? shared.externalId) !== undefined) {
        throw new Refusal('invalid', 'This names one asset, so send it with one file.');
      }
      if (!assetId) requireFormFields(context.config, caller, shared.metadata);
      const key = request.headers['idempotency-key'] as string | undefined;
      const fingerprint = recipeOf(
        'upload',
        files.map(({ name, blob }) => [name, blob.sha256]),
        shared,
        assetId,
      );
      return acceptDeliveries(actingAs(context, caller), {
        deliveries: pairs.map(({ file, sidecar }) => ({
          ...file,
          ...shared,
          assetId,
          sidecar: sidecar?.blob,
        })),
        batchId,
        receivedBy: caller.name,
        idempotency: key ? { key: `upload ${caller.name} ${key}`, fingerprint } : undefined,
      });
    });
  }

  app.post(
    '/uploads',
    {
      config,
      schema: {
        summary: 'Upload files, as one batch',
        headers,
        response: { 202: acceptedSchema },
      },
    },
    async (request, reply) =>
      reply.status(202).send(await accepted(context, await receiveForm(request), request.caller)),
  );

  app.post(
    '/assets/:id/versions',
    {
      config,
      schema: {
        summary: 'Upload a new version',
        params: idParams,
        headers,
        response: { 202: assetSchema },
      },
    },
    async (request, reply) => {
      const { caller, params } = request;
      await requireVisible(context.catalog.db, caller, params.id);
      await receiveForm(request, params.id);
      return reply.status(202).send(await describeById(context, params.id, caller));
    },
  );

  app.post(
    '/uploads/existing',
    {
      config,
      schema: {
        summary: 'The assets that already have these names, where this metadata would file them',
        body: z.strictObject({
          names: z.array(deliveryFields.name).max(5000),
          metadata: deliveryFields.metadata.default({}),
        }),
        response: listOf(namesakesSchema),
      },
    },
    async ({ caller, body }) => ({
      items: await findNamesakes(context, caller, body.names, body.metadata),
    }),
  );
};
