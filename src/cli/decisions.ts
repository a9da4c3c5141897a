import type { Command } from 'commander';
import type { Proof } from '../assets/signals/proofs.ts';
import { assetRoute } from '../client/api-client.ts';
import { createClient } from '../client/client.ts';
import { withAssets, onAssets, type ActionOptions } from './on-assets.ts';
import { describeWithdrawal, printable, printJson } from './output.ts';

interface Options extends ActionOptions {
  comment?: string;
}

const SECOND_THOUGHTS = [
  ['withdraw', 'withdraw approvals, which unpublishes the assets'],
  ['reopen', 'have rejected assets wait for approval again'],
  ['resubmit', 'send your rejected assets back to review'],
] as const;

export function addDecisionCommands(program: Command): void {
  for (const decision of ['approve', 'reject'] as const) {
    withAssets(program.command(decision))
      .description(`${decision} assets`)
      .option('-m, --comment <text>', 'why')
      .action((ids: string[], options: Options) => decide(decision, ids, options));
  }

  program
    .command('proof <id>')
    .description("get a proof that lets one signal in Temporal stand for you, in an asset's review")
    .option('--json', 'print JSON')
    .action(printProof);

  for (const [action, description] of SECOND_THOUGHTS) {
    withAssets(program.command(action))
      .description(description)
      .option('-m, --comment <text>', 'why')
      .action((ids: string[], { comment, ...options }: Options) =>
        onAssets(ids, options, { action, comment }, (api, id) =>
          api.call('POST', `${assetRoute(id)}/${action}`, { json: { comment } }),
        ),
      );
  }
}

function decide(
  decision: 'approve' | 'reject',
  ids: string[],
  { comment, ...options }: Options,
): Promise<void> {
  return onAssets(ids, options, { action: decision, comment }, async (api, id) => {
    const shown = await api.get(id);
    if (shown.withdrawal) console.error(printable(`${id}: ${describeWithdrawal(shown)}`));
    return api.decide(id, { decision, comment });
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
