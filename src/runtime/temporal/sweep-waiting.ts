import type { Client } from '@temporalio/client';
import { searchAttributes } from '../../../workflows/contract.ts';
import { taskQueueOf } from '../../assets/steps/step-options.ts';
import type { Temporal } from '../../platform/temporal/connection.ts';
import { RUN_IS_WAITING } from '../../storage/catalog/conditions.ts';
import type { Services } from '../services.ts';

export const CHECK_AT_ONCE = { checkAt: new Date(0).toISOString() };

/** Temporal's lists lag, and its clock may differ from ours. */
const OVERLAP_MS = 60_000;
const IS_WAITING = `ExecutionStatus = "Running" AND ${searchAttributes.status.name} != "processing"`;
const MOST_LISTED = 2000;
const SWEEPS_BETWEEN_COUNTS = 5;

/**
 * A million assets may wait for people, so their workflows are not looked up one by one. Temporal
 * is asked which ones it has terminated, and now and then how many are waiting. Any that may be
 * lost are handed to the sweep's ordinary check.
 */
export class WaitingRuns {
  readonly #services: Services;
  readonly #temporal: Temporal;
  #lastLook = Date.now();
  #looks = 0;
  #wereTooFew = false;

  constructor(services: Services, temporal: Temporal) {
    this.#services = services;
    this.#temporal = temporal;
  }

  async lookForLost(): Promise<void> {
    const { catalog, config } = this.#services;
    const began = Date.now();
    if (began - this.#lastLook < config.sweepEvery) return;
    const waiting = catalog.db.selectFrom('versions').where(RUN_IS_WAITING);
    const checkAtOnce = catalog.db.updateTable('versions').set(CHECK_AT_ONCE).where(RUN_IS_WAITING);

    if (await waiting.select('assetId').limit(1).executeTakeFirst()) {
      for (const { assetId, workflowId } of await this.#temporal.call((client) =>
        this.#terminated(client),
      )) {
        await checkAtOnce
          .where('assetId', '=', assetId)
          .where('workflowId', '=', workflowId)
          .execute();
      }
      // A deleted workflow appears in no list, so compare counts. Temporal's count can lag, so act
      // only if it is too low twice in a row.
      if (this.#wereTooFew || this.#looks++ % SWEEPS_BETWEEN_COUNTS === 0) {
        const running = await this.#temporal.call((client) =>
          client.workflow.count(assetWorkflows(this.#services, IS_WAITING)),
        );
        const { count } = await waiting
          .select((eb) => eb.fn.countAll<number>().as('count'))
          .executeTakeFirstOrThrow();
        const areTooFew = running.count < count;
        if (areTooFew && this.#wereTooFew) await checkAtOnce.execute();
        this.#wereTooFew = areTooFew && !this.#wereTooFew;
      }
    }
    this.#lastLook = began;
  }

  async #terminated(client: Client): Promise<{ assetId: string; workflowId: string }[]> {
    const since = new Date(this.#lastLook - OVERLAP_MS).toISOString();
    const query = assetWorkflows(
      this.#services,
      `ExecutionStatus = "Terminated" AND CloseTime > "${since}"`,
    );
    const found = [];
    for await (const { workflowId, typedSearchAttributes } of client.workflow.list({ query })) {
      found.push({ workflowId, assetId: typedSearchAttributes.get(searchAttributes.id) ?? '' });
      // Any beyond this limit are detected by comparing counts.
      if (found.length === MOST_LISTED) break;
    }
    return found;
  }
}

/** A query for this installation's `ingestAsset` workflows that meet a condition. */
export function assetWorkflows({ config }: Services, condition: string): string {
  const taskQueue = taskQueueOf(config, 'workflows');
  return `WorkflowType = "ingestAsset" AND TaskQueue = "${taskQueue}" AND ${condition}`;
}
