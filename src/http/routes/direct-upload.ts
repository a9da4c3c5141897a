import type { FastifyRequest } from 'fastify';
import mime from 'mime-types';
import { z } from 'zod';
import { completeTransfer } from '../../aem/complete-upload.ts';
import { damPath, requireOwnFolder } from '../../aem/dam-paths.ts';
import { deliveryFields } from '../../assets/intake/intake.ts';
import { requireFormFields } from '../../assets/intake/required-fields.ts';
import { DAM_ROOT } from '../../assets/metadata/aem-properties.ts';
import { assetSchema } from '../../assets/views/asset-schema.ts';
import { describeByIds } from '../../assets/views/describe-assets.ts';
import { Refusal } from '../../platform/errors.ts';
import { check, parseJson, shortText } from '../../platform/validation.ts';
import {
  newTransfer,
  partsOf,
  saveTransfers,
  TRANSFER_LASTS_MS,
  type Transfer,
} from '../../sources/transfers/transfers.ts';
import type { Routes } from '../app.ts';
import { authorise } from '../authenticate.ts';

const filesSchema = z
  .array(
    z.object({
      fileName: deliveryFields.name.regex(/^[^/]+$/, 'must not contain a slash'),
      fileSize: z
        .string()
        .regex(/^\d{1,15}$/, 'expected a number of bytes')
        .transform(Number),
    }),
  )
  .min(1, 'expected fileName and fileSize')
  .max(100, 'Initiate at most 100 files in one request.');

/** What the hub and the command line add to AEM's form. */
const extrasSchema = z
  .object({
    ...deliveryFields,
    byRules: z.stringbool(),
    assetId: shortText(200),
    sidecar: z.string(),
  })
  .omit({ name: true })
  .partial();

export interface Initiated {
  completeURI: string;
  files: { uploadToken: string; uploadURIs: string[]; maxPartSize: number }[];
}

/** AEM's direct binary upload: initiate, parts, complete. */
export const directUploadRoutes: Routes = (app, context) => {
  const { catalog, config, settings, store } = context;
  app.addHook('onRequest', (request) => authorise(request, context));
  app.addContentTypeParser<string>(
    'application/x-www-form-urlencoded',
    { parseAs: 'string' },
    (_, body, done) => done(null, new URLSearchParams(body)),
  );

  async function describe(
    request: FastifyRequest,
    transfer: Transfer,
    viaServer: boolean,
  ): Promise<object> {
    const origin = settings.MILLRACE_PUBLIC_URL ?? `${request.protocol}://${request.host}`;
    const isDirect = !viaServer && settings.MILLRACE_DIRECT_PARTS;
    const uploadURIs = partsOf(transfer).map(
      async ({ key, bytes, signature }, index) =>
        (isDirect ? await store.writeUrl?.(key, bytes, TRANSFER_LASTS_MS) : undefined) ??
        `${origin}/parts/${transfer.id}/${index}?signature=${signature}`,
    );
    return {
      fileName: transfer.name,
      mimeType: mime.lookup(transfer.name) || 'application/octet-stream',
      uploadToken: transfer.id,
      uploadURIs: await Promise.all(uploadURIs),
      // Both sizes are equal, so clients split the file the same way whichever one they use.
      minPartSize: transfer.partSize,
      maxPartSize: transfer.partSize,
    };
  }

  async function initiate(
    request: FastifyRequest,
    folder: string,
    form: URLSearchParams,
  ): Promise<object> {
    const sizes = form.getAll('fileSize');
    const files = check(
      filesSchema,
      form.getAll('fileName').map((fileName, index) => ({ fileName, fileSize: sizes[index] })),
    );
    if (form.get('byRules') !== 'true') requireOwnFolder(request.caller, folder);
    const transfers = files.map((file) =>
      newTransfer(request.caller.name, file.fileName, file.fileSize, config.limits),
    );
    await saveTransfers(catalog.db, transfers);
    return {
      completeURI: request.url.replace(/\.initiateUpload\.json.*/, '.completeUpload.json'),
      folderPath: DAM_ROOT + folder.replace(/\/$/, ''),
      files: await Promise.all(
        transfers.map((it) => describe(request, it, form.get('viaServer') === 'true')),
      ),
    };
  }

  /** An existing name always gets a new version, whatever `createVersion` and `replace` say. */
  async function complete(
    { caller }: FastifyRequest,
    folder: string,
    form: URLSearchParams,
  ): Promise<object> {
    const metadata = form.has('metadata')
      ? parseJson(form.get('metadata') ?? '', 'metadata')
      : undefined;
    const { byRules, ...extras } = check(extrasSchema, { ...Object.fromEntries(form), metadata });
    if (!byRules) requireOwnFolder(caller, folder);
    // Required fields are not checked for AEM's clients, which can send metadata only afterwards.
    if (byRules && !extras.assetId) requireFormFields(config, caller, extras.metadata);
    const ids: string[] = [];
    for (const token of check(
      z.array(shortText(200)).min(1, 'expected an uploadToken'),
      form.getAll('uploadToken'),
    )) {
      ids.push(
        await completeTransfer(context, caller, token, {
          ...extras,
          folder: byRules ? undefined : folder,
        }),
      );
    }
    const assets = (await describeByIds(context, ids, caller)).map((asset) =>
      assetSchema.parse(asset),
    );
    return { batchId: assets[0]?.batchId, assets };
  }

  app.post(
    `${DAM_ROOT}*`,
    {
      config: { allow: 'contributor', whileClosed: true },
      schema: { hide: true, params: z.object({ '*': z.string() }) },
    },
    async (request, reply) => {
      const [, folder, stage] =
        /^(|\/.*)\.(initiate|complete)Upload\.json$/s.exec(request.params['*']) ?? [];
      if (folder === undefined)
        throw new Refusal(
          'not-found',
          'Post to FOLDER.initiateUpload.json or FOLDER.completeUpload.json.',
        );
      if (!(request.body instanceof URLSearchParams))
        throw new Refusal('unsupported', 'Send application/x-www-form-urlencoded.');
      if (stage === 'complete') return complete(request, damPath(folder), request.body);
      return reply.status(201).send(await initiate(request, damPath(folder), request.body));
    },
  );
};
