import { z } from 'zod';
import { contentOf, findRendition } from '../../assets/records/records.ts';
import { recordOpenedBy, takeCallback } from '../../assets/steps/step-calls.ts';
import { messageOf, Refusal } from '../../platform/errors.ts';
import { MAX_REPLY_BYTES, readServiceReply } from '../../processing/steps/reply.ts';
import type { Routes } from '../app.ts';
import { sendBlob } from '../send-blob.ts';

const token = z.string().max(100);

/** The URLs that a custom step's service is handed. The token in each is all that it needs. */
export const stepCallRoutes: Routes = (app, { blobs, catalog }) => {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    '*',
    { parseAs: 'string', bodyLimit: MAX_REPLY_BYTES },
    (_, body, done) => done(null, body),
  );

  app.get(
    '/steps/files/:token/:file',
    {
      schema: {
        summary: "A file for a custom step's service",
        security: [],
        params: z.object({ token, file: z.enum(['original', 'preview']) }),
      },
    },
    async (request, reply) => {
      const { version } = await recordOpenedBy(catalog.db, request.params.token);
      const file =
        request.params.file === 'preview'
          ? await findRendition(catalog.db, version, 'preview')
          : {
              sha256: contentOf(version),
              bytes: version.bytes ?? 0,
              type: version.type ?? 'application/octet-stream',
              saveAs: version.name,
            };
      if (!file) throw new Refusal('not-found', 'The asset has no preview.');
      return sendBlob(request, reply, blobs, file);
    },
  );

  app.post(
    '/steps/callbacks/:token',
    {
      schema: {
        summary: 'The reply of a custom step that answered 202',
        security: [],
        params: z.object({ token }),
      },
    },
    async ({ params, body }, reply) => {
      // A malformed reply is stored too, so that it fails the step at once.
      const text = typeof body === 'string' ? body.replaceAll('\0', '\ufffd') : '';
      await takeCallback(catalog, params.token, text);
      try {
        readServiceReply(text);
      } catch (error) {
        throw new Refusal('invalid', messageOf(error));
      }
      return reply.status(202).send();
    },
  );
};
