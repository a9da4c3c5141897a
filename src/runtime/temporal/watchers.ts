import { WorkflowNotFoundError } from '@temporalio/client';
import type { watchFeed } from '../../../workflows/index.ts';
import { taskQueueOf } from '../../assets/steps/step-options.ts';
import type { Temporal } from '../../platform/temporal/connection.ts';
import { watchedSourcesOf } from '../../sources/feeds/watch.ts';
import type { Config } from '../config/schema.ts';
import type { Services } from '../services.ts';
import { removeUnwanted } from './schedules.ts';

/** The workflow id for each feed that has a watched folder. */
function watchersOf(config: Config): { feed: string; workflowId: string }[] {
  return [...config.feeds]
    .filter(([, feed]) => watchedSourcesOf(feed).length > 0)
    .map(([feed]) => ({ feed, workflowId: `${config.queuePrefix}-watch-${feed}` }));
}

/** Starts each watcher that is not running. */
export async function startWatchers({ config }: Services, temporal: Temporal): Promise<void> {
  for (const { feed, workflowId } of watchersOf(config)) {
    await temporal.call((client) =>
      client.workflow.start<typeof watchFeed>('watchFeed', {
        workflowId,
        workflowIdConflictPolicy: 'USE_EXISTING',
        taskQueue: taskQueueOf(config, 'workflows'),
        args: [feed, taskQueueOf(config, 'watching')],
      }),
    );
  }
}

export function stopUnwantedWatchers(
  { catalog, config }: Services,
  temporal: Temporal,
): Promise<void> {
  const wanted = watchersOf(config).map(({ workflowId }) => workflowId);
  return removeUnwanted(catalog.db, 'watchers', wanted, (id) =>
    temporal.call(async (client) => {
      await client.workflow
        .getHandle(id)
        .cancel()
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowNotFoundError)) throw error;
        });
    }),
  );
}
