import type { Command } from 'commander';
import { assetRoute } from '../client/api-client.ts';
import { createClient, type Client } from '../client/client.ts';
import type { CollectionView } from '../http/routes/collections.ts';
import type { ShareView } from '../http/routes/shares.ts';
import { PermanentError } from '../platform/errors.ts';
import { oneByOne } from './one-by-one.ts';
import { counted } from './output.ts';
import { addCommand, report } from './report.ts';
import { withSelection, chosenIds, type Selection } from './selection.ts';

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
        const route = `/collections/${await idOf(api, named)}`;
        await oneByOne(verb, chosenIds(api, ids, options), options, async (id) => {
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
