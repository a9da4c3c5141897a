import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import path from 'node:path';
import type { WorkerServices } from '../../activities/plumbing/worker-services.ts';
import { applyDueReleaseDates } from '../assets/life-cycle/due-dates.ts';
import { announceExpiries } from '../assets/release/expiring.ts';
import { catchUp, catchUpOnExamples } from '../operations/jobs/catch-up.ts';
import { isPaused } from '../operations/queue.ts';
import {
  forgetProcess,
  HEARTBEAT_MS,
  queuesServing,
  recordHeartbeat,
  type ProcessReport,
} from '../operations/processes.ts';
import { onEachVersion, setUpOutlets } from '../operations/rules/follow.ts';
import { forgettingPurged } from '../outlets/delivery/picture-cache.ts';
import { EventSender } from '../outlets/events/deliveries.ts';
import { relayJournal } from '../outlets/events/relay.ts';
import { channelsOf } from '../outlets/notifications/channels.ts';
import { sendDigests } from '../outlets/notifications/digests.ts';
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

export type Loops = Pick<Repeating, 'stop'>;

/**
 * A commit wakes the loops of its own process. They also look this often, for what a command or a dead process has
 * left, and for what has become due.
 */
const LOOK_MS = 1000;
/** In a busy spell, this much of the journal or of the publications is taken in one transaction. */
const GATHER_MS = 200;

/** The loops of servers and workers alike, so that either kind keeps the work going. */
export async function startSharedLoops(services: Services, temporal: Temporal): Promise<Loops> {
  const { catalog, log } = services;
  const closure = await whyClosed(catalog.db);
  if (closure) log.warn(closure);

  // This loop is how work reaches Temporal. The outbox holds the work while Temporal is down.
  const dispatcher = repeat('Dispatching to Temporal', LOOK_MS, log, () =>
    dispatchOutbox(services, temporal, 'work'),
  );
  catalog.work.on('outbox', () => dispatcher.wake());

  // A publishing backlog waits in the catalog, so an unreachable target ties up only a few workflows.
  const publishing = repeat(
    'Starting to publish',
    LOOK_MS,
    log,
    async () => void (await startDuePublications(services)),
    GATHER_MS,
  );
  catalog.work.on('publications', () => publishing.wake());

  // Events, the audit trail and alerts follow the journal, and must not depend on Temporal.
  const journal = repeat(
    'Following the journal',
    LOOK_MS,
    log,
    () => relayJournal(services),
    GATHER_MS,
  );
  catalog.work.on('journal', () => journal.wake());

  // Expiries and the end of embargoes are recorded on time, even while Temporal is down.
  const dates = repeat('Applying release dates', LOOK_MS, log, () =>
    applyDueReleaseDates(services),
  );
  const expiries = repeat('Announcing expiries', LOOK_MS, log, () => announceExpiries(services));

  // Operators must hear of a takedown that is stuck, also when Temporal is the cause.
  const takedowns = repeat('Watching takedowns', LOOK_MS, log, () => noteSilentRemovals(services));

  return {
    stop: () => stopAll([dispatcher, publishing, journal, dates, expiries, takedowns]),
  };
}

export async function startServerLoops(services: Services, temporal: Temporal): Promise<Loops> {
  const { config, log } = services;
  const follow = onEachVersion(services, () => setUpOutlets(services));
  await follow();
  const shared = await startSharedLoops(services, temporal);
  const heartbeat = startHeartbeat(services, 'server', async () => {
    await follow();
    return { queues: [], lacks: {} };
  });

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

  // Each server has resized pictures on its own disk, where no workflow can reach them.
  const purged = repeat('Forgetting purged pictures', 5000, log, forgettingPurged(services));

  const own = [heartbeat, sweeping, purged, ...events, ...alerts];
  return { stop: () => stopAll([shared, ...own]) };
}

/**
 * The loops of a worker that is connected to Temporal. `onRead` is called each time that it has read the rules, and
 * whether processing is paused.
 */
export function startWorkerLoops(
  services: WorkerServices & Services,
  temporal: Temporal,
  onRead: (isPaused: boolean) => void,
): Loops {
  const { catalog, config, rules, settings, log } = services;
  const tagger = (): Tagger | undefined =>
    services.queues().includes('tagging') ? services.tagger : undefined;

  const heartbeat = startHeartbeat(services, 'worker', async () => {
    // A worker may have no port to probe, so a container's health check looks at this file's age.
    await writeFile(path.join(settings.MILLRACE_DATA, 'worker-alive'), '');
    const queues = services.queues();
    const lacks = [...rules.lacks].filter(([owner]) =>
      queuesServing(owner, config).some((queue) => queues.includes(queue)),
    );
    return { queues, lacks: Object.fromEntries(lacks), model: tagger()?.status };
  });

  // Only the worker knows when its model has become ready.
  let lookedAt: number | undefined;
  const tagging = repeat('Catching up on tags', HEARTBEAT_MS, log, async () => {
    const own = tagger();
    if (own) await catchUp(catalog, 'tag', own);
    if (config.tagging.type === 'local' && own?.status.state === 'ready')
      lookedAt = await catchUpOnExamples(catalog, (await own.ready()).recipe, lookedAt);
  });
  const describing = repeat('Catching up on alt text', HEARTBEAT_MS, log, async () => {
    if (services.describer && services.queues().includes('tagging'))
      await catchUp(catalog, 'describe', services.describer);
  });

  // These messages wait for workers, so they must not be in the way of the others.
  const afterwards = repeat('Telling workflows of bulk changes', LOOK_MS, log, () =>
    dispatchOutbox(services, temporal, 'afterwards'),
  );

  // Temporal cannot pause a task queue, or tell of a new one, so each worker has to look.
  let reported = rules.version;
  const pause = repeat('Following a pause and the rules', 500, log, async () => {
    await services.follow();
    onRead(await isPaused(catalog.db));
    if (reported !== rules.version) heartbeat.wake();
    reported = rules.version;
  });

  return { stop: () => stopAll([heartbeat, tagging, describing, afterwards, pause]) };
}

/** Temporal's own list of workers keeps dead ones for minutes, and knows nothing of their models and rules. */
function startHeartbeat(
  { catalog, rules, log }: Services,
  role: string,
  look: () => Promise<Pick<ProcessReport, 'queues' | 'lacks' | 'model'>>,
): Repeating {
  const [id, name] = [randomUUID(), `${role} ${process.pid} on ${hostname()}`];
  const loop = repeat(`The ${role}'s heartbeat`, HEARTBEAT_MS, log, async () => {
    const found = await look();
    const { version, hasOlderFile, own } = rules;
    const report = { name, version, hasOlderFile, checksums: own.checksums, ...found };
    await recordHeartbeat(catalog.db, id, report);
  });
  const forget = (): Promise<void> => forgetProcess(catalog.db, id).catch(() => {});
  return { ...loop, stop: () => loop.stop().then(forget) };
}

async function stopAll(loops: Loops[]): Promise<void> {
  await Promise.all(loops.map((loop) => loop.stop()));
}
