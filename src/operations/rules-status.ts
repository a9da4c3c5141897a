import { z } from 'zod';
import { describeJob, jobSchema } from './jobs/jobs.ts';
import { liveProcesses, queuesServing } from './processes.ts';
import type { Services } from './services.ts';

export const rulesStatusSchema = z.object({
  version: z.int().describe('The version in force'),
  appliedBy: z.string(),
  appliedAt: z.string(),
  isCaughtUp: z.boolean().describe('Whether existing assets have been brought in line with it'),
  job: jobSchema.nullable().describe('The job that does so'),
});
export type RulesStatus = z.output<typeof rulesStatusSchema>;

export async function rulesStatus({ catalog: { db } }: Services): Promise<RulesStatus> {
  const { jobId, isCaughtUp, ...applied } = await db
    .selectFrom('ruleSets')
    .select(['version', 'appliedBy', 'appliedAt', 'isCaughtUp', 'jobId'])
    .orderBy('version', 'desc')
    .limit(1)
    .executeTakeFirstOrThrow();
  const job = await db.selectFrom('jobs').selectAll().where('id', '=', jobId).executeTakeFirst();
  return { ...applied, isCaughtUp: isCaughtUp === 1, job: job ? describeJob(job) : null };
}

/** It is critical if some work is left to others by every worker that could take it. */
export async function checkProcesses({
  catalog: { db },
  config,
  rules,
}: Services): Promise<[status: 'ok' | 'warn' | 'critical', detail: string]> {
  await rules.refresh(db);
  const processes = await liveProcesses(db);
  const isServed = (owner: string): boolean =>
    queuesServing(owner, config).every((queue) =>
      processes.some(({ queues, lacks }) => queues.includes(queue) && !(owner in lacks)),
    );
  const problems = processes.flatMap(({ name, lacks, hasOlderFile }) => [
    ...Object.entries(lacks).map(([owner, why]) => `The ${name} leaves ${owner} to others: ${why}`),
    ...(hasOlderFile ? [`The ${name} started with an older file, whose rules it ignores.`] : []),
  ]);
  const detail = [`Version ${rules.version} is in force.`, ...problems].join(' ');
  if (!processes.flatMap(({ lacks }) => Object.keys(lacks)).every(isServed))
    return ['critical', detail];
  return [problems.length > 0 ? 'warn' : 'ok', detail];
}
