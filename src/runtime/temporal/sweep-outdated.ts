import type { WorkflowExecutionInfo } from '@temporalio/client';
import { searchAttributes } from '../../../workflows/contract.ts';
import { closeIfDecided } from '../../assets/runs/runs.ts';
import type { Temporal } from '../../platform/temporal/connection.ts';
import { enqueue } from '../../storage/catalog/outbox.ts';
import type { Services } from '../services.ts';
import { assetWorkflows } from './sweep-waiting.ts';

/** How many open workflows one turn of the sweep looks at. */
const BATCH = 500;

/**
 * After a power cut, the embedded server may have lost signals and cancellations that it had
 * acknowledged. The catalog has the outcome, but the workflow would go on waiting, and would hide
 * a lost one from the sweep's count. This repairs such workflows, once after each start.
 */
export class OutdatedWorkflows {
  readonly #services: Services;
  readonly #temporal: Temporal;
  #open: AsyncIterator<WorkflowExecutionInfo, unknown> | undefined;
  #isDone = false;

  constructor(services: Services, temporal: Temporal) {
    this.#services = services;
    this.#temporal = temporal;
  }

  async repairSome(): Promise<'more' | void> {
    const [services, temporal] = [this.#services, this.#temporal];
    if (this.#isDone || services.settings.TEMPORAL_ADDRESS) return;
    const open = this.#open ?? (await this.#begin());
    // A list that has failed cannot go on, so after an error the next turn begins again.
    this.#open = undefined;
    for (let count = 0; count < BATCH; count++) {
      // Each step through the list is a call of its own, so that a long list meets no deadline.
      const next = await temporal.call(() => open.next());
      if (next.done) return void (this.#isDone = true);
      const { workflowId, typedSearchAttributes } = next.value;
      const assetId = typedSearchAttributes.get(searchAttributes.id) ?? '';
      const status = typedSearchAttributes.get(searchAttributes.status);
      if (status !== 'processing') await endIfOutdated(services, assetId, workflowId);
      if (status !== 'awaiting_approval') await wakeIfAnswered(services, assetId, workflowId);
    }
    this.#open = open;
    return 'more';
  }

  async #begin(): Promise<AsyncIterator<WorkflowExecutionInfo, unknown>> {
    const query = assetWorkflows(this.#services, 'ExecutionStatus = "Running"');
    return this.#temporal.call((client) =>
      Promise.resolve(client.workflow.list({ query })[Symbol.asyncIterator]()),
    );
  }
}

/** A workflow that is woken for nothing asks the catalog, and goes on as before. */
async function wakeIfAnswered(
  { catalog, config }: Services,
  assetId: string,
  workflowId: string,
): Promise<void> {
  if (![...config.customSteps.values()].some(({ url }) => url)) return;
  const unanswered = catalog.db
    .selectFrom('stepCalls')
    .select('step')
    .where('assetId', '=', assetId)
    .where('reply', 'is', null);
  if (await unanswered.executeTakeFirst()) return;
  await catalog.write((tx) => enqueue(tx, workflowId, { kind: 'calledBack' }));
}

async function endIfOutdated(
  services: Services,
  assetId: string,
  workflowId: string,
): Promise<void> {
  const { catalog } = services;
  const { db } = catalog;
  const version = await db
    .selectFrom('versions')
    .select(['arrival', 'run', 'status', 'runState'])
    .where('assetId', '=', assetId)
    .where('workflowId', '=', workflowId)
    .executeTakeFirst();
  if (version?.status === 'awaiting_approval' && version.runState !== 'closed') return;
  const undelivered = db.selectFrom('outbox').select('seq').where('workflowId', '=', workflowId);
  if (await undelivered.executeTakeFirst()) return;

  await catalog.write(async (tx) => {
    const run = version && { assetId, arrival: version.arrival, number: version.run };
    const standing = run && (await closeIfDecided(tx, services, run));
    // A cancelled workflow asks the catalog how its run ended, and completes with that status.
    if (standing !== 'processing') await enqueue(tx, workflowId, { kind: 'cancel' });
  });
}
