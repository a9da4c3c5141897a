import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { Plan } from '../operations/rules/plan.ts';
import { PermanentError } from '../platform/errors.ts';
import { findAdminToken } from '../platform/secrets.ts';
import type { Services } from '../runtime/services.ts';
import { describeOutcome, followJob } from './jobs.ts';
import { openExisting } from './maintenance.ts';
import { printJson } from './output.ts';
import { loadSettings } from './settings.ts';

interface Options {
  yes?: boolean;
  wait?: boolean;
  json?: boolean;
}

/** Rules name code to run and folders to write, so these need a server's settings, and no API token is enough. */
export function addRuleCommands(program: Command): void {
  program
    .command('plan')
    .description('show what the rules in millrace.yaml would change, and change nothing')
    .option('--json', 'print JSON')
    .action(({ json }: Options) =>
      withPlan(async (_, plan) => (json ? printJson(plan) : printPlan(plan))),
    );

  program
    .command('apply')
    .description('put those rules in force everywhere, and bring existing assets in line')
    .option('--yes', 'do not ask')
    .option('--wait', 'wait until every asset has its result')
    .option('--json', 'print JSON')
    .action((options: Options) => withPlan((services, plan) => apply(services, plan, options)));
}

async function withPlan(use: (services: Services, plan: Plan) => Promise<void>): Promise<void> {
  const { requireModules } = await import('../runtime/config/modules.ts');
  const { planRules } = await import('../operations/rules/plan.ts');
  const { versionInForce } = await import('../operations/rules/rule-sets.ts');
  const { loadConfig } = await import('../runtime/config/load-config.ts');
  const settings = await loadSettings();
  const { file, exists, sections } = await loadConfig(settings.MILLRACE_CONFIG);
  if (!exists) throw new PermanentError(`There is no ${file}. Name the file in MILLRACE_CONFIG.`);
  await requireModules(sections);
  const services = await openExisting(settings, true);
  try {
    if ((await versionInForce(services.catalog.db)) === 0)
      throw new PermanentError('The catalog has no rules yet. Start a server or a worker first.');
    await use(services, await planRules(services, services.rules.own));
  } finally {
    await services.close();
  }
}

async function printPlan(
  plan: Plan,
  stream: NodeJS.WritableStream = process.stdout,
): Promise<void> {
  const { describePlan } = await import('./describe-plan.ts');
  stream.write(`${describePlan(plan)}\n`);
}

async function apply(services: Services, plan: Plan, { yes, wait, json }: Options): Promise<void> {
  const { applyRules } = await import('../operations/jobs/apply-rules.ts');
  const { describeJob, findJob } = await import('../operations/jobs/jobs.ts');
  const catalog = services.catalog.as(await applierOf(services));
  if (!json || !yes) await printPlan(plan, json ? process.stderr : process.stdout);
  if (!yes && (plan.isNew || plan.counts.affected > 0) && !(await confirm('Apply this?')))
    throw new PermanentError('Nothing was changed. Answer "yes", or pass --yes.');

  const applied = await applyRules({ ...services, catalog }, services.rules.own, plan);
  let { job } = applied;
  const id = job?.id;
  if (!json) console.log(`\nVersion ${applied.version} is in force.`);
  if (id && wait) job = await followJob(async () => describeJob(await findJob(catalog.db, id)));
  if (json) return printJson({ plan, version: applied.version, job });
  if (job)
    console.log(wait ? describeOutcome(job) : `To follow its job: millrace jobs show ${id} --wait`);
}

/** The audit trail names the holder of `MILLRACE_TOKEN`. */
async function applierOf({ settings, catalog, config }: Services): Promise<string> {
  const { ADMIN } = await import('../assets/access/caller.ts');
  const { holderOf } = await import('../assets/access/credentials.ts');
  const token = settings.MILLRACE_TOKEN;
  if (!token || token === (await findAdminToken(settings))) return ADMIN.name;
  const holder = await holderOf(catalog.db, 'token', token, config.access.tokensLapseAfter);
  if (holder?.role === 'admin') return holder.name;
  throw new PermanentError("MILLRACE_TOKEN is not an admin's token, so nothing was changed.");
}

/** The end of the input means no. */
async function confirm(question: string): Promise<boolean> {
  process.stderr.write(`\n${question} [yes/no] `);
  for await (const answer of createInterface({ input: process.stdin }))
    return /^y(es)?$/i.test(answer.trim());
  return false;
}
