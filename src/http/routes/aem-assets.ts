import path from 'node:path';
import { unescape } from 'node:querystring';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { assetAt, damPath, movePathOf, requireOwnFolder } from '../../aem/dam-paths.ts';
import { addFolder, listFolder, removeFolders } from '../../aem/listing.ts';
import { assetEntity, editsIn, folderEntity, written } from '../../aem/siren.ts';
import { requireVisible } from '../../assets/access/visibility.ts';
import { folderPath } from '../../assets/filing/names.ts';
import { changeAsset } from '../../assets/life-cycle/commit.ts';
import { DAM_ROOT } from '../../assets/metadata/aem-properties.ts';
import { describeById } from '../../assets/views/describe-assets.ts';
import { act } from '../../operations/jobs/actions.ts';
import { createJob, untilJobEnds } from '../../operations/jobs/jobs.ts';
import { moveFolder } from '../../operations/jobs/move-folder.ts';
import { Refusal } from '../../platform/errors.ts';
import { metadataSchema } from '../../platform/metadata-schema.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import type { Routes } from '../app.ts';
import { actingAs } from '../authenticate.ts';

const OWN_ROUTES = /^\/api\/assets\/(by-path|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})([/?]|$)/;

/** AEM's API and ours share `/api/assets/`. Our URLs continue with an id, and AEM's with a path. */
export function routeAemCalls(url: string): string {
  return OWN_ROUTES.test(url)
    ? url
    : url.replace(/^\/api\/assets(\/(?=[^?])|(?=\.json))/, '/api/dam/');
}

type DamRequest = Pick<FastifyRequest, 'caller'> & { params: { '*': string } };

/** The calls of AEM's Assets HTTP API that upload scripts make. */
export const aemAssetRoutes: Routes = (app, context) => {
  const { db } = context.catalog;
  const schema = { hide: true, params: z.object({ '*': z.string() }) };
  const contributor = { allow: 'contributor' } as const;
  const notFound = (at: string): Refusal =>
    new Refusal('not-found', `There is no asset or folder at ${at}.`);

  async function requireAsset({ caller, params }: DamRequest): Promise<Asset> {
    const asset = await assetAt(db, caller, damPath(params['*']));
    if (!asset) throw notFound(damPath(params['*']));
    return (await requireVisible(db, caller, asset.id)).asset;
  }

  async function moveWholeFolder(
    { caller, headers }: FastifyRequest,
    from: string,
    to: string,
  ): Promise<void> {
    if (headers['x-depth'] === '0')
      throw new Refusal('invalid', 'A folder moves with all that is in it. Leave out X-Depth.');
    if ((await assetAt(db, caller, to)) ?? (await listFolder(context, caller, to)))
      throw new Refusal(
        'precondition',
        `${to} exists. Delete it first, or move the folder elsewhere.`,
      );
    await untilJobEnds(db, await moveFolder(context, caller, { from, to }));
  }

  app.get('/dam/*', { config: { allow: 'viewer' }, schema }, async ({ caller, params, query }) => {
    const at = damPath(params['*'].replace(/\.json$/, ''));
    if (!params['*'].endsWith('.json')) throw notFound(at);
    const asset = await assetAt(db, caller, at);
    if (asset) return assetEntity(await describeById(context, asset.id, caller));
    const listing = await listFolder(context, caller, at);
    if (!listing) throw notFound(at);
    return folderEntity(at, listing, query);
  });

  app.post('/dam/*', { config: contributor, schema }, async ({ caller, params, body }, reply) => {
    const at = damPath(params['*']);
    if (!z.object({ class: z.literal('assetFolder') }).safeParse(body).success) throw notFound(at);
    const folder = folderPath(at);
    // Scripts create every ancestor of their folder, so answer that those already exist.
    const isAbove = caller.folders?.some((own) => own.startsWith(`${folder}/`));
    if (!isAbove) requireOwnFolder(caller, folder);
    if (isAbove || !(await addFolder(context.catalog, folder)))
      throw new Refusal('conflict', `${at} exists.`);
    return reply.status(201).send(written(at, 201));
  });

  app.put(
    '/dam/*',
    { config: contributor, schema: { ...schema, body: z.object({ properties: metadataSchema }) } },
    async (request) => {
      const { id } = await requireAsset(request);
      const edit = { set: editsIn(request.body.properties), revert: [] };
      await context.catalog
        .as(request.caller)
        .write((tx) => changeAsset(tx, context, id, { type: 'edit', edit }));
      return written(damPath(request.params['*']), 200);
    },
  );

  app.route({
    method: 'MOVE',
    url: '/dam/*',
    config: contributor,
    schema,
    async handler(request, reply) {
      const { caller, headers } = request;
      const [, named] =
        new RegExp(`(?:/api/assets|${DAM_ROOT})(/.+)`).exec(String(headers['x-destination'])) ?? [];
      if (!named)
        throw new Refusal(
          'precondition',
          'Give the new path, under /api/assets, as X-Destination.',
        );
      const to = damPath(unescape(named));
      const { dir, base: name } = path.posix.parse(to);
      requireOwnFolder(caller, dir);
      const from = damPath(request.params['*']);
      if (!(await assetAt(db, caller, from)) && (await listFolder(context, caller, from))) {
        await moveWholeFolder(request, from, to);
        return reply.status(201).send(written(to, 201));
      }
      const [asset, occupant] = [await requireAsset(request), await assetAt(db, caller, to)];
      const isTaken = occupant !== undefined && occupant.id !== asset.id;
      if (isTaken) {
        if (headers['x-overwrite'] !== 'T' || caller.role !== 'admin') {
          throw new Refusal(
            'precondition',
            `${to} exists. An admin can replace it, with X-Overwrite: T.`,
          );
        }
      }
      await context.catalog.as(caller).write(async (tx) => {
        if (isTaken) await changeAsset(tx, context, occupant.id, { type: 'delete' });
        await changeAsset(tx, context, asset.id, { type: 'move', folder: folderPath(dir), name });
        await movePathOf(tx.db, asset.id, to);
      });
      return isTaken ? reply.status(204).send() : reply.status(201).send(written(to, 201));
    },
  });

  app.delete('/dam/*', { schema }, async ({ caller, params }) => {
    const at = damPath(params['*']);
    const asset = await assetAt(db, caller, at);
    const folder = folderPath(at);
    if (asset) {
      await act(actingAs(context, caller), asset.id, { action: 'delete' });
    } else if (folder !== '/' && (await listFolder(context, caller, at))) {
      // Wait for the job, or it would delete what the script uploads next.
      await untilJobEnds(
        db,
        await createJob(context.catalog, { action: 'delete', filter: { folder } }, caller.name),
      );
      await removeFolders(db, folder);
    } else {
      throw notFound(at);
    }
    return written(at, 200);
  });
};
