import contentDisposition from 'content-disposition';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { requirePresent } from '../../assets/change-asset.ts';
import { findAsset, findRendition, newestRecord } from '../../catalog/records.ts';
import type { Version } from '../../catalog/tables.ts';
import { Refusal } from '../../errors.ts';
import { shortText } from '../../validation.ts';
import type { Routes } from '../app.ts';
import { idParams } from '../replies.ts';

interface Download {
  sha256: string;
  bytes: number;
  type: string;
  /** Set for a file that is to be saved, not shown. */
  saveAs?: string;
}

export const assetFileRoutes: Routes = (app, { blobs, catalog }) => {
  const config = { allow: 'approver' } as const;

  async function newestVersion(id: string): Promise<Version> {
    const asset = requirePresent(id, await findAsset(catalog.db, id));
    return (await newestRecord(catalog.db, asset)).version;
  }

  async function send(request: FastifyRequest, reply: FastifyReply, file: Download): Promise<void> {
    const etag = `"${file.sha256}"`;
    if (request.headers['if-none-match'] === etag)
      return reply.status(304).headers({ etag }).send();
    const content = await blobs.read(file.sha256);
    return reply
      .headers({
        etag,
        'cache-control': 'private, no-cache',
        'content-type': file.type,
        'content-length': file.bytes,
        // An uploaded page or SVG must never run as one of ours.
        'content-security-policy': "sandbox; default-src 'none'",
        'x-content-type-options': 'nosniff',
        ...(file.saveAs && { 'content-disposition': contentDisposition(file.saveAs) }),
      })
      .send(content);
  }

  app.get(
    '/assets/:id/original',
    { config, schema: { summary: 'The file as it was received', params: idParams } },
    async (request, reply) => {
      const { sha256, bytes, type, name } = await newestVersion(request.params.id);
      if (sha256 === null || bytes === null) {
        throw new Refusal('not-found', 'The file has not been fetched yet.');
      }
      const file = { sha256, bytes, type: type ?? 'application/octet-stream', saveAs: name };
      return send(request, reply, file);
    },
  );

  app.get(
    '/assets/:id/renditions/:name',
    {
      config,
      schema: { summary: 'A rendition', params: idParams.extend({ name: shortText(50) }) },
    },
    async (request, reply) => {
      const { id, name } = request.params;
      const rendition = await findRendition(catalog.db, await newestVersion(id), name);
      if (!rendition) throw new Refusal('not-found', `The asset has no rendition "${name}".`);
      return send(request, reply, rendition);
    },
  );
};
