import type { Command } from 'commander';
import type { Proof } from '../assets/signals/proofs.ts';
import type { AssetView } from '../assets/views/asset-schema.ts';
import { assetRoute } from '../client/api-client.ts';
import { createClient } from '../client/client.ts';
import { oneByOne } from './one-by-one.ts';
import { describeWithdrawal, printable, printJson } from './output.ts';
import { chosenAssets, withSelection, type Selection } from './selection.ts';

interface Options extends Selection {
  comment?: string;
  json?: boolean;
}

const UNDOINGS: Record<string, [description: string, appliesTo: (asset: AssetView) => boolean]> = {
  withdraw: ['withdraw approvals, which unpublishes the assets', ({ live }) => live !== null],
  reopen: ['have rejected assets wait for approval again', ({ status }) => status === 'rejected'],
  resubmit: ['send your rejected assets back to review', ({ may }) => may.resubmit],
};

export function addDecisionCommands(program: Command): void {
  for (const decision of ['approve', 'reject'] as const) {
    withSelection(program.command(decision))
      .description(`${decision} assets`)
      .option('-m, --comment <text>', 'why')
      .action((ids: string[], options: Options) => decide(decision, ids, options));
  }

  program
    .command('proof <id>')
    .description("get a proof that lets one signal in Temporal stand for you, in an asset's review")
    .option('--json', 'print JSON')
    .action(printProof);

  for (const [name, [description, appliesTo]] of Object.entries(UNDOINGS)) {
    withSelection(program.command(name))
      .description(description)
      .option('-m, --comment <text>', 'why')
      .action(async (ids: string[], options: Options) => {
        const api = createClient();
        const json = { comment: options.comment };
        const selection = { ...options, andLive: name === 'withdraw' };
        await oneByOne(name, chosenAssets(api, ids, selection, appliesTo), options, ({ id }) =>
          api.call('POST', `${assetRoute(id)}/${name}`, { json }),
        );
      });
  }
}

async function decide(
  decision: 'approve' | 'reject',
  ids: string[],
  options: Options,
): Promise<void> {
  const api = createClient();
  const assets = chosenAssets(api, ids, options, (asset) => {
    if (asset.status !== 'processing' && asset.status !== 'awaiting_approval') return false;
    if (asset.withdrawal)
      return `${describeWithdrawal(asset)} Only a decision by its id brings it back.`;
    return asset.may.reject || `It waits at the stage ${asset.stage}, which is not yours.`;
  });
  await oneByOne(decision, assets, options, async ({ id, version, review }) => {
    const shown = version ? undefined : await api.get(id);
    if (shown?.withdrawal) console.error(printable(`${id}: ${describeWithdrawal(shown)}`));
    return api.decide(id, { decision, version, review, comment: options.comment });
  });
}

async function printProof(id: string, { json }: Options): Promise<void> {
  const issued = await createClient().call<Proof>('POST', `${assetRoute(id)}/proof`);
  if (json) return printJson(issued);
  const { workflowId, ...sender } = issued;
  console.error(
    printable(`Send this as the signal \`decide\` to the workflow ${workflowId}. It works once.`),
  );
  console.log(JSON.stringify({ decision: 'approve', ...sender }));
}
