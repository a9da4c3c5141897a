import { create as contentDisposition } from 'content-disposition';
import { z } from 'zod';
import { recordDownload } from '../../assets/access/downloads.ts';
import { renditionFileName } from '../../assets/filing/names.ts';
import { findRendition } from '../../assets/records/records.ts';
import { findLiveRendition } from '../../assets/release/live-renditions.ts';
import { versionFor, contentSeenIn } from '../../assets/views/versions.ts';
import { Refusal } from '../../platform/errors.ts';
import { shortText } from '../../platform/validation.ts';
import { requireVisible } from '../../assets/access/visibility.ts';
import { findEmbedding } from '../../assets/search/pictures/embeddings.ts';
import { unit, vectorOf } from '../../processing/tagging/vectors.ts';
import { findResult } from '../../storage/catalog/results.ts';
import type { Routes } from '../app.ts';
import { idParams, versionNumber } from '../replies.ts';
import { sendBlob } from '../send-blob.ts';

const querystring = z.object({
  version: versionNumber.optional(),
});

export const assetFileRoutes: Routes = (app, { blobs, catalog, publicFiles }) => {
  const { db } = catalog;
  const config = { allow: 'viewer' } as const;

  app.get(
    '/assets/:id/original',
    {
      config,
      schema: {
        summary: 'The file as it was received. A viewer gets it without its GPS position',
        params: idParams,
        querystring: querystring.extend({
          withMetadata: z
            .stringbool()
            .optional()
            .describe('Writes the current public metadata into the copy that is sent'),
        }),
      },
    },
    async (request, reply) => {
      const found = await versionFor(db, request.caller, request.params.id, request.query.version);
      const { assetId, number: version, name } = found;
      if (found.sha256 === null || found.bytes === null)
        throw new Refusal('not-found', 'The file has not been fetched yet.');
      const type = found.type ?? 'application/octet-stream';
      const stored = { sha256: found.sha256, bytes: found.bytes, type };
      const file = found.isSnapshot ? await publicFiles.original(stored) : stored;
      if (request.query.withMetadata) {
        const copy = await publicFiles.withMetadata(file, await contentSeenIn(db, found));
        await recordDownload(catalog.as(request.caller), { assetId, version });
        return reply.type(type).header('content-disposition', contentDisposition(name)).send(copy);
      }
      return sendBlob(request, reply, blobs, {
        ...file,
        saveAs: name,
        onSend: (isPart) =>
          recordDownload(catalog.as(request.caller), { assetId, version }, isPart),
      });
    },
  );

  app.get(
    '/assets/:id/renditions/:name',
    {
      config,
      schema: {
        summary: 'A rendition',
        params: idParams.extend({ name: shortText(50) }),
        querystring: querystring.extend({ download: z.stringbool().optional() }),
      },
    },
    async (request, reply) => {
      const { id, name } = request.params;
      const version = await versionFor(db, request.caller, id, request.query.version);
      const rendition = await (version.isSnapshot ? findLiveRendition : findRendition)(
        db,
        version,
        name,
      );
      if (!rendition) throw new Refusal('not-found', `The asset has no rendition "${name}".`);
      // The hub shows these all the time, so only a download of one is given the asset's rights.
      const isShown = ['thumbnail', 'preview', 'video'].includes(name) && !request.query.download;
      if (isShown) return sendBlob(request, reply, blobs, rendition);
      return sendBlob(request, reply, blobs, {
        ...(await publicFiles.rendition(rendition, (await contentSeenIn(db, version)).metadata)),
        saveAs: request.query.download ? renditionFileName(version.name, rendition) : undefined,
      });
    },
  );

  app.get(
    '/assets/:id/embedding',
    {
      config,
      schema: {
        summary: "The picture's embedding, from a model that gives one",
        params: idParams,
        response: { 200: z.object({ model: z.string(), embedding: z.array(z.number()) }) },
      },
    },
    async ({ caller, params }) => {
      const { tagging, arrival } = await versionFor(db, caller, params.id, undefined);
      const { asset } = await requireVisible(db, caller, params.id);
      const stored = await findEmbedding(db, asset.seq, arrival);
      // Catalogs of the first format have it among the results of steps.
      const embedding = stored
        ? Array.from(unit(vectorOf(stored.vector)), (value) => Number(value.toFixed(4)))
        : tagging && (await findResult<{ embedding?: number[] }>(db, tagging))?.embedding;
      if (!tagging || !embedding) throw new Refusal('not-found', 'It has no embedding.');
      return { model: tagging.model, embedding };
    },
  );
};
