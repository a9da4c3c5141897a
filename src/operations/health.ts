import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { stoppedSources } from '../assets/checks/spot-checks.ts';
import { countStillPublic } from '../outlets/publishing/still-public.ts';
import { messageOf } from '../platform/errors.ts';
import type { Temporal } from '../platform/temporal/connection.ts';
import { whyClosed } from '../storage/catalog/closure.ts';
import { readMarker } from '../storage/catalog/markers.ts';
import { PRIORITY } from '../storage/catalog/outbox.ts';
import { busyWork } from './busy-work.ts';
import { isPaused } from './queue.ts';
import type { Services } from './services.ts';
import { unpolledQueues } from './processes.ts';
import { checkProcesses } from './rules-status.ts';

const LEVELS = ['ok', 'warn', 'critical'] as const;
const LONGEST_CHECK_MS = 3000;

export const healthSchema = z.object({
  status: z.enum(LEVELS),
  checks: z
    .array(z.object({ name: z.string(), status: z.enum(LEVELS), detail: z.string() }))
    .optional()
    .describe('With the admin token'),
});
export type Health = Required<z.output<typeof healthSchema>>;

type Finding = [status: Health['status'], detail: string];
type Check = (services: Services, temporal: Temporal) => Promise<Finding>;

const reachable = (): Finding => ['ok', 'reachable'];

const CHECKS = {
  catalog: ({ catalog }) => readMarker(catalog.db, 'paused').then(reachable),
  storage: ({ store }) => store.ping().then(reachable),
  temporal: (_, temporal) =>
    temporal.call((client) => client.workflowService.getSystemInfo({})).then(reachable),

  workers: async ({ catalog, config }) => {
    const idle = await unpolledQueues(catalog.db, config);
    if (idle.length > 0) return ['critical', `no worker polls: ${idle.join(', ')}`];
    return (await isPaused(catalog.db)) ? ['warn', 'processing is paused'] : ['ok', 'polling'];
  },

  rules: checkProcesses,

  /**
   * Counts only interactive work. An import's backlog is expected, and an asset that is waiting for
   * a person is not queued.
   */
  backlog: async ({ catalog, config: { health, customSteps } }) => {
    const queued = (await busyWork(catalog.db, customSteps))
      .filter(
        ({ priority, isActive, isWaiting }) =>
          priority === PRIORITY.interactive && !isActive && !isWaiting,
      )
      .reduce((total, { count }) => total + count, 0);
    const status = queued > health.critical ? 'critical' : queued > health.warn ? 'warn' : 'ok';
    return [status, `${queued} queued`];
  },

  spotChecks: async ({ catalog }) => {
    const stopped = await stoppedSources(catalog.db);
    return stopped.length > 0
      ? ['warn', `automatic approval has stopped for: ${stopped.join('; ')}`]
      : ['ok', 'no source is stopped'];
  },

  restore: async ({ catalog }) => {
    const reason = await whyClosed(catalog.db);
    return reason ? ['critical', reason] : ['ok', 'open'];
  },

  takedowns: async ({ catalog }) => {
    const targets = await countStillPublic(catalog.db);
    const where = targets.map(({ target, assets }) => `${assets} on ${target}`).join(', ');
    return where ? ['critical', `taken down, but still public: ${where}`] : ['ok', 'none overdue'];
  },
} satisfies Record<string, Check>;

/**
 * The checks that must pass for a server to accept uploads. It can accept them without Temporal,
 * workers or spare capacity.
 */
export const NEEDED_TO_ACCEPT = ['catalog', 'storage'] as const;

export async function checkHealth(
  services: Services,
  temporal: Temporal,
  names = Object.keys(CHECKS) as readonly (keyof typeof CHECKS)[],
): Promise<Health> {
  const checks = await Promise.all(
    names.map(async (name) => {
      const check: Check = CHECKS[name];
      const [status, detail] = await Promise.race<Finding>([
        check(services, temporal).catch((error: unknown): Finding => [
          'critical',
          messageOf(error),
        ]),
        sleep<Finding>(LONGEST_CHECK_MS, ['critical', 'no answer'], { ref: false }),
      ]);
      return { name, status, detail };
    }),
  );
  return {
    status: LEVELS.findLast((level) => checks.some(({ status }) => status === level)) ?? 'ok',
    checks,
  };
}
