import { z } from 'zod';
import { recordDownload } from '../../assets/access/downloads.ts';
import { filterSchema, readFilter } from '../../assets/search/filter.ts';
import { findAssets } from '../../assets/search/find-assets.ts';
import { asksForApproved, exportFilter } from '../../outlets/export/approved-only.ts';
import { exportedAsset, exportedAssetSchema } from '../../outlets/export/exported-asset.ts';
import { MANIFEST_NAME, manifestLine } from '../../outlets/export/manifest.ts';
import { SidecarNames } from '../../outlets/export/sidecar-names.ts';
import { sidecarOf } from '../../outlets/export/sidecar.ts';
import { zipOf, type ZipEntry } from '../../outlets/zip.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Routes } from '../app.ts';
import { idParams } from '../replies.ts';

const MOST_IN_A_ZIP = 1000;

export const exportRoutes: Routes = (app, context) => {
  const { blobs, catalog } = context;
  const config = { allow: 'viewer' } as const;

  app.get(
    '/assets/:id/sidecar',
    {
      config,
      schema: { summary: "An XMP sidecar with the asset's metadata and terms", params: idParams },
    },
    async ({ caller, params }, reply) =>
      reply
        .type('application/rdf+xml')
        .header('content-disposition', 'attachment')
        .send(await sidecarOf(context, caller, params.id)),
  );

  app.get(
    '/assets/:id/export',
    {
      config,
      schema: {
        summary: "The asset's line in an export's manifest, and its sidecar",
        params: idParams,
        querystring: z.object({
          approved: z.stringbool().default(false).describe('As it was last approved'),
        }),
        response: { 200: exportedAssetSchema },
      },
    },
    ({ caller, params, query }) => exportedAsset(context, caller, params.id, query),
  );

  app.get(
    '/export.zip',
    {
      config,
      exposeHeadRoute: false,
      schema: {
        summary: 'Originals, sidecars and a manifest, for up to 1,000 assets',
        querystring: filterSchema,
      },
    },
    async ({ caller, query }, reply) => {
      const filter = readFilter(exportFilter(query), context.config, caller);
      const page = await findAssets(
        catalog,
        filter,
        { limit: MOST_IN_A_ZIP, sort: 'createdAt', countTo: 0 },
        caller,
      );
      if (page.next)
        throw new Refusal(
          'too-large',
          `A ZIP holds at most ${MOST_IN_A_ZIP} assets. For more, use \`millrace export\`.`,
        );

      async function* entries(): AsyncGenerator<ZipEntry> {
        const manifest: string[] = [];
        const sidecars = new Map<string, string>();
        const names = new SidecarNames();
        const approved = asksForApproved(query);
        for (const { id } of page.assets) {
          // Each is read at its turn, in case it has been withdrawn or deleted meanwhile.
          const entry = await exportedAsset(context, caller, id, { approved }).catch(
            (error: unknown) => {
              if (!(error instanceof Refusal)) throw error;
            },
          );
          if (!entry) continue;
          manifest.push(manifestLine(entry));
          const { version, path, sha256, bytes, sidecar } = entry;
          if (sidecar === undefined || path === null || sha256 === null || bytes === null) continue;
          names.add(path);
          sidecars.set(path, sidecar);
          await recordDownload(catalog.as(caller), { assetId: id, version });
          yield { path, sha256, bytes };
        }
        // The sidecars come last, because a later file can change an earlier sidecar's name.
        for (const [path, text] of sidecars) yield { path: names.of(path), text };
        yield { path: `/${MANIFEST_NAME}`, text: manifest.join('') };
      }
      return reply
        .type('application/zip')
        .header('content-disposition', 'attachment; filename="export.zip"')
        .send(zipOf(blobs, entries()));
    },
  );
};
