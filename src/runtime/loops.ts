import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { applyDueReleaseDates } from '../assets/life-cycle/due-dates.ts';
import { announceExpiries } from '../assets/release/expiring.ts';
import { catchUpOnTags } from '../operations/jobs/catch-up.ts';
import { isPaused } from '../operations/queue.ts';
import { WORKER_HEARTBEAT_MS, recordWorkerHeartbeat, forgetWorker } from '../operations/workers.ts';
import { EventSender } from '../outlets/events/deliveries.ts';
import { addJournalCursors, relayJournal } from '../outlets/events/relay.ts';
import { channelsOf } from '../outlets/notifications/channels.ts';
import { sendDigests } from '../outlets/notifications/digests.ts';
import { followTargetSettings } from '../outlets/publishing/former-targets.ts';
import { startDuePublications } from '../outlets/publishing/start-due.ts';
import { noteSilentRemovals } from '../outlets/publishing/still-public.ts';
import type { Temporal } from '../platform/temporal/connection.ts';
import type { Tagger } from '../processing/tagging/tagger.ts';
import { whyClosed } from '../storage/catalog/closure.ts';
import { repeat, type Repeating } from './repeat.ts';
import type { Services } from './services.ts';
import { dispatchOutbox } from './temporal/dispatcher.ts';
import { Sweep } from './temporal/sweep.ts';

// Every loop that Millrace runs outside Temporal, with its period and the reason for it. All other
// work that is long or repeated is a workflow. Any number of processes may run these at once. Each
// loop has one task, so that an error in one task cannot keep another from running.

export interface Loops {
  /** Delivers the outbox at once, as after a request that may have added to it. */
  wake(): void;
  stop(): Promise<void>;
}

/** The loops of servers and workers alike, so that either kind keeps the work going. */
export async function startSharedLoops(services: Services, temporal: Temporal): Promise<Loops> {
  const { catalog, log } = services;
  await followTargetSettings(services);
  await addJournalCursors(services);
  const closure = await whyClosed(catalog.db);
  if (closure) log.warn(closure);

  // This loop is how work reaches Temporal. The outbox holds the work while Temporal is down.
  const dispatcher = repeat('Dispatching to Temporal', 500, log, () =>
    dispatchOutbox(services, temporal),
  );

  // A publishing backlog waits in the catalog, so an unreachable target ties up only a few workflows.
  const publishing = repeat('Starting to publish', 1000, log, async () => {
    if (await startDuePublications(services)) dispatcher.wake();
  });

  // Events, the audit trail and alerts follow the journal, and must not depend on Temporal.
  const journal = repeat('Following the journal', 250, log, () =>
    relayJournal(services).finally(() => publishing.wake()),
  );

  // Expiries and the end of embargoes are recorded on time, even while Temporal is down.
  const dates = repeat('Applying release dates', 250, log, () => applyDueReleaseDates(services));
  const expiries = repeat('Announcing expiries', 1000, log, () => announceExpiries(services));

  // Operators must hear of a takedown that is stuck, also when Temporal is the cause.
  const takedowns = repeat('Watching takedowns', 1000, log, () => noteSilentRemovals(services));

  return {
    wake: () => dispatcher.wake(),
    stop: () => stopAll([dispatcher, publishing, journal, dates, expiries, takedowns]),
  };
}

export async function startServerLoops(services: Services, temporal: Temporal): Promise<Loops> {
  const { config, log } = services;
  const shared = await startSharedLoops(services, temporal);

  // The sweep must work even when Temporal has lost everything, including its Schedules.
  const sweep = new Sweep(services, temporal);
  const sweeping = repeat('The sweep', Math.min(config.sweepEvery, 10_000), log, () => sweep.run());

  // Subscribers get upload and decision events even while Temporal is down, and an event needs no
  // workflow.
  const events = [...config.events].map(([name, subscription]) => {
    const sender = new EventSender(services, name, subscription);
    const loop: Repeating = repeat(`Delivering events to ${name}`, 250, log, () =>
      sender.sendDue(() => loop.wake()),
    );
    return { stop: () => loop.stop().then(() => sender.drain()) };
  });

  // An alert must get out when Temporal is the thing that has failed.
  const alerts = channelsOf(config.notifications, log).map((channel) =>
    repeat(`Notifying by ${channel.name}`, 1000, log, () => sendDigests(services, channel)),
  );

  return { ...shared, stop: () => stopAll([shared, sweeping, ...events, ...alerts]) };
}

/**
 * The loops of a worker that is connected to Temporal. `onPauseRead` is told whether processing is
 * paused.
 */
export function startWorkerLoops(
  services: Services,
  { queues, tagger }: { queues: readonly string[]; tagger?: Tagger },
  onPauseRead: (isPaused: boolean) => void,
): Pick<Loops, 'stop'> {
  const { catalog, settings, log } = services;
  const id = randomUUID();

  // Temporal's own list of workers keeps dead ones for minutes, and knows nothing of their models.
  const heartbeat = repeat("The worker's heartbeat", WORKER_HEARTBEAT_MS, log, async () => {
    // A worker may have no port to probe, so a container's health check looks at this file's age.
    await writeFile(path.join(settings.MILLRACE_DATA, 'worker-alive'), '');
    await recordWorkerHeartbeat(catalog.db, id, queues, tagger?.status);
  });

  // Only the worker knows when its model has become ready.
  const tagging = repeat('Catching up on tags', WORKER_HEARTBEAT_MS, log, async () => {
    if (tagger) await catchUpOnTags(catalog, tagger);
  });

  // Temporal cannot pause a task queue, so each worker has to stop polling it.
  const pause = repeat('Following a pause', 500, log, async () =>
    onPauseRead(await isPaused(catalog.db)),
  );

  return {
    async stop() {
      await stopAll([heartbeat, tagging, pause]);
      await forgetWorker(catalog.db, id).catch(() => {});
    },
  };
}

async function stopAll(loops: Pick<Repeating, 'stop'>[]): Promise<void> {
  await Promise.all(loops.map((loop) => loop.stop()));
}
