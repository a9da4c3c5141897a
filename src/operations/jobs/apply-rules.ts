import { Refusal } from '../../platform/errors.ts';
import { addJob, describeJob, lockJob, stopJob, type Job } from './jobs.ts';
import type { Services } from '../services.ts';
import { concernsAssets } from '../rules/impact.ts';
import type { Plan, ProposedFile } from '../rules/plan.ts';
import {
  addRuleSet,
  lockRules,
  NEW_RULES,
  updateRuleSet,
  versionInForce,
} from '../rules/rule-sets.ts';

/**
 * Puts a file's rules in force, and starts the job that brings existing assets in line, if they need one. Both
 * happen in one transaction.
 */
export function applyRules(
  { catalog, rules }: Services,
  file: ProposedFile & { place: string },
  plan: Pick<Plan, 'version' | 'isNew'>,
): Promise<{ version: number; job: Job | null }> {
  return catalog.write(async (tx) => {
    await lockRules(tx);
    if ((await versionInForce(tx.db)) !== plan.version)
      throw new Refusal('conflict', 'The rules have changed since this plan was made. Try again.');
    const running = await tx.db
      .selectFrom('ruleSets')
      .innerJoin('jobs', 'jobs.id', 'ruleSets.jobId')
      .select(['jobs.id', 'ruleSets.version'])
      .where('jobs.state', '=', 'running')
      .executeTakeFirst();
    if (running) {
      const row = await lockJob(tx, running.id);
      if (!plan.isNew && running.version === plan.version)
        return { version: plan.version, job: describeJob(row) };
      // The next job does all that this one has left.
      await stopJob(tx, row);
    }

    const isNeeded = concernsAssets(file.config, await rules.earlier(tx.db));
    const version = plan.isNew
      ? await addRuleSet(tx, file.rules, { from: file.place })
      : plan.version;
    const job = isNeeded ? await addJob(tx, { action: 'apply', version }, NEW_RULES) : null;
    await updateRuleSet(tx, version, job ? { jobId: job.id } : { isCaughtUp: 1 });
    return { version, job };
  });
}
