import type { Command } from 'commander';
import type { AssetView } from '../assets/views/asset-schema.ts';
import { assetRoute } from '../client/api-client.ts';
import { createClient, type Client } from '../client/client.ts';
import type { CollectionView } from '../http/routes/collections.ts';
import type { ShareView } from '../http/routes/shares.ts';
import { PermanentError } from '../platform/errors.ts';
import { oneByOne } from './one-by-one.ts';
import { counted, printAssets, printJson } from './output.ts';
import { addCommand, report } from './report.ts';
import { withSelection, chosenFilter, type FilterQuery, type Selection } from './selection.ts';

interface ShareOptions {
  collection?: string;
  name?: string;
  expires?: string;
}

function list(api: Client): Promise<{ items: CollectionView[] }> {
  return api.call('GET', '/collections');
}

async function idOf(api: Client, nameOrId: string): Promise<string> {
  const { items } = await list(api);
  const [found, another] = items.filter(
    ({ id, name }) => id === nameOrId || name.toLowerCase() === nameOrId.toLowerCase(),
  );
  if (another)
    throw new PermanentError(`Several collections are called "${nameOrId}". Give an id.`);
  if (!found)
    throw new PermanentError(
      `There is no collection "${nameOrId}". See \`millrace collection list\`.`,
    );
  return found.id;
}

/** Adds or removes what a filter finds, with one request for each page of the search. */
async function changeAll(
  api: Client,
  route: string,
  verb: 'add' | 'remove',
  filter: FilterQuery,
  { json }: { json?: boolean },
): Promise<void> {
  const assets: AssetView[] = [];
  let done = 0;
  let cursor: string | undefined;
  do {
    const { items, next } = await api.searchPage({ ...filter, limit: 200, countTo: 0, cursor });
    if (items.length === 0) break;
    const reply = await api.call<{ passedOver: number } | undefined>('POST', `${route}/${verb}`, {
      json: { assetIds: items.map(({ id }) => id) },
    });
    done += items.length - (reply?.passedOver ?? 0);
    if (json) assets.push(...items);
    else printAssets(items);
    cursor = next ?? undefined;
  } while (cursor);
  if (json) printJson({ assets, refused: [] });
  else console.log(`${verb}: ${counted(done, 'asset')}, 0 refused`);
}

export function addCollectionCommands(program: Command): void {
  const collection = addCommand(program, 'collection', 'gather assets under a name');
  report(
    addCommand(collection, 'create <name>', 'make a collection, and print its id'),
    (api, name) => api.call<CollectionView>('POST', '/collections', { json: { name } }),
    ({ id }) => [[id]],
  );
  report(addCommand(collection, 'list', 'list collections'), list, ({ items }) =>
    items.map(({ id, name, assets, createdBy }) => [id, name, counted(assets, 'asset'), createdBy]),
  );
  report(
    addCommand(collection, 'rename <collection>', 'rename a collection').requiredOption(
      '--to <name>',
      'its new name',
    ),
    async (api, named, { to }: { to: string }) =>
      api.call('PATCH', `/collections/${await idOf(api, named)}`, { json: { name: to } }),
    () => [],
  );
  report(
    addCommand(
      collection,
      'delete <collection>',
      'delete a collection and its links; its assets stay',
    ),
    async (api, named) => api.call('DELETE', `/collections/${await idOf(api, named)}`),
    () => [],
  );
  for (const [verb, method, description] of [
    ['add', 'PUT', 'add assets to a collection'],
    ['remove', 'DELETE', 'take assets out of a collection'],
  ] as const) {
    withSelection(addCommand(collection, `${verb} <collection>`, description)).action(
      async (named: string, ids: string[], options: Selection & { json?: boolean }) => {
        const api = createClient();
        const collection = await idOf(api, named);
        const route = `/collections/${collection}`;
        const filter = chosenFilter(ids, options);
        const members = verb === 'remove' && { collection };
        if (filter) return changeAll(api, route, verb, { ...members, ...filter }, options);
        await oneByOne(verb, ids, options, async (id) => {
          await api.call(method, route + assetRoute(id));
          return api.get(id);
        });
      },
    );
  }

  const share = addCommand(program, 'share', 'manage links for people with no account');
  const create = addCommand(
    share,
    'create [ids...]',
    'make a link to approved assets, or to a collection',
  )
    .option('--collection <collection>', 'show whatever in it is approved at the moment')
    .option('--name <name>', 'what the link is called, also on its page')
    .option('--expires <date>', 'by default, in 30 days');
  report(
    create,
    async (api, _, { collection: named, name, expires: expiresAt }: ShareOptions) => {
      const json = {
        name,
        expiresAt,
        assetIds: create.args.length > 0 ? create.args : undefined,
        collectionId: named && (await idOf(api, named)),
      };
      return api.call<{ url: string }>('POST', '/shares', { json });
    },
    ({ url }) => [[url]],
  );
  report(
    addCommand(share, 'list', 'list open links'),
    (api) => api.call<{ items: ShareView[] }>('GET', '/shares'),
    ({ items }) =>
      items.map(({ id, name, shows, expiresAt }) => [
        id,
        name ?? '',
        counted(shows.count, 'asset'),
        expiresAt,
      ]),
  );
  report(
    addCommand(share, 'revoke <id>', 'end a link'),
    (api, id) => api.call('DELETE', `/shares/${encodeURIComponent(id)}`),
    () => [],
  );
}
