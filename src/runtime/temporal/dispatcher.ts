import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type Client,
} from '@temporalio/client';
import { calledBack, decide, progress } from '../../../workflows/contract.ts';
import type { bulkJob, importFeed, ingestAsset, publishAsset } from '../../../workflows/index.ts';
import { taskQueueOf } from '../../assets/steps/step-options.ts';
import { CALL_TIMEOUT_MS, type Temporal } from '../../platform/temporal/connection.ts';
import { acknowledge, claimMessages } from '../../storage/catalog/outbox.ts';
import type { OutboxRow } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';
import { triggerHousekeeping } from './schedules.ts';
import { publishOptions, ingestOptions } from './start-options.ts';

const BATCH = { work: 16, afterwards: 4 };
const LEASE_MS = CALL_TIMEOUT_MS + 2000;

/**
 * Delivers the outbox to Temporal, at least once. Order does not matter: a message for a workflow
 * that has not started is dropped, since that workflow will read the same change from the catalog.
 */
export async function dispatchOutbox(
  services: Services,
  temporal: Temporal,
  kind: keyof typeof BATCH,
): Promise<'more' | void> {
  const { catalog } = services;
  await temporal.ready();
  const rows = await claimMessages(catalog, kind, BATCH[kind], LEASE_MS);
  const results = await Promise.allSettled(
    rows.map((row) =>
      temporal.call((client) => deliver(services, client, row).catch(ignoreIfOutdated)),
    ),
  );
  const delivered = rows.filter((_, index) => results[index]?.status === 'fulfilled');
  await acknowledge(catalog, delivered);
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
  if (kind === 'afterwards') await Promise.all(rows.map((row) => untilHandled(temporal, row)));
  return rows.length === BATCH[kind] ? 'more' : undefined;
}

/**
 * A workflow answers a query only once it has handled its messages. So this sends no faster than the workers keep up,
 * and no queue builds up in Temporal for an upload or a publication to wait behind.
 */
async function untilHandled(temporal: Temporal, { workflowId }: OutboxRow): Promise<void> {
  // The message has been delivered, so a workflow that is gone or slow is no fault.
  await temporal
    .call((client) => client.workflow.getHandle(workflowId).query(progress))
    .catch(() => {});
}

/** The workflow has ended, or an earlier delivery of the same message has started it. */
function ignoreIfOutdated(error: unknown): void {
  if (error instanceof WorkflowNotFoundError) return;
  if (error instanceof WorkflowExecutionAlreadyStartedError) return;
  throw error;
}

async function deliver(services: Services, client: Client, row: OutboxRow): Promise<unknown> {
  const { config } = services;
  const { message, workflowId, priority } = row;
  const once = {
    workflowId,
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    taskQueue: taskQueueOf(config, 'workflows'),
    // A worker may also die between two steps, while it holds the workflow's own task.
    workflowTaskTimeout: config.heartbeatTimeout,
  } as const;

  switch (message.kind) {
    case 'decide':
      return client.workflow.getHandle(workflowId).signal(decide, message.signal);
    case 'calledBack':
      return client.workflow.getHandle(workflowId).signal(calledBack);
    case 'cancel':
      return client.workflow.getHandle(workflowId).cancel();
    case 'housekeeping':
      return triggerHousekeeping(client, config);
    case 'import': {
      const input = { run: message.run, taskQueue: taskQueueOf(config, 'imports') };
      return client.workflow.start<typeof importFeed>('importFeed', { ...once, args: [input] });
    }
    case 'job': {
      const input = { run: message.run, taskQueue: taskQueueOf(config, 'jobs') };
      return client.workflow.start<typeof bulkJob>('bulkJob', {
        ...once,
        args: [input],
        staticSummary: message.summary,
      });
    }
    case 'publish':
      return client.workflow.start<typeof publishAsset>('publishAsset', {
        ...once,
        ...(await publishOptions(services, message.run, message.isRemoval)),
        ...(message.isRemoval && { priority: { priorityKey: priority } }),
      });
    case 'start': {
      const options = await ingestOptions(services, message.run);
      return (
        options &&
        client.workflow.start<typeof ingestAsset>('ingestAsset', {
          ...once,
          ...options,
          priority: { priorityKey: priority },
        })
      );
    }
  }
}
