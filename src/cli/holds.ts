import type { Command } from 'commander';
import { assetRoute } from '../client/api-client.ts';
import { createClient } from '../client/client.ts';
import { withAssets, onAssets, type ActionOptions } from './on-assets.ts';
import { printable } from './output.ts';
import { notBlank, chosenIds } from './selection.ts';

interface Options extends ActionOptions {
  reason?: string;
  comment?: string;
}

export function addHoldCommands(program: Command): void {
  withAssets(program.command('hold'))
    .description('take assets down, with their copies, until the hold is lifted')
    .requiredOption('-m, --reason <text>', 'why', notBlank)
    .action(hold);

  withAssets(program.command('lift'))
    .description('lift the holds on assets')
    .option('-m, --comment <text>', 'why')
    .action(lift);
}

/** Each asset takes a search of its own, so after a hold on many only the first are looked at. */
const MOST_COMPARED = 200;

async function hold(ids: string[], { reason, ...options }: Options): Promise<void> {
  const api = createClient();
  // Once they are held, a filter such as `--status approved` no longer finds them.
  const compared: string[] = [];
  for await (const id of chosenIds(api, ids, options))
    if (compared.push(id) === MOST_COMPARED) break;

  await onAssets(ids, options, { action: 'hold', reason }, (_, id) =>
    api.call('POST', `${assetRoute(id)}/hold`, { json: { reason } }),
  );
  for (const id of options.dryRun ? [] : compared) {
    for await (const other of api.search({ samePictureAs: id })) {
      if (other.status !== 'held')
        console.error(
          printable(
            `${other.id} (${other.path}) shows the same picture in other bytes. It is not on hold.`,
          ),
        );
    }
  }
}

function lift(ids: string[], { comment, ...options }: Options): Promise<void> {
  return onAssets(ids, options, { action: 'lift', comment }, (api, id) =>
    api.call('DELETE', `${assetRoute(id)}/hold`, { query: { comment } }),
  );
}
