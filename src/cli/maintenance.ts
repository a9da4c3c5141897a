import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { PermanentError } from '../platform/errors.ts';
import { startByteBar } from '../platform/progress-bar.ts';
import type { Settings } from '../platform/settings.ts';
import type { Diagnosis } from '../runtime/doctor.ts';
import type { Services } from '../runtime/services.ts';
import { counted, printable, printJson } from './output.ts';
import { loadSettings } from './settings.ts';

interface Options {
  quick?: boolean;
  allowLost?: boolean;
  json?: boolean;
}

/** These work on the catalog and storage directly, so they take a server's settings. */
export function addMaintenanceCommands(program: Command): void {
  program
    .command('doctor')
    .description('check each connection, the model and optional programs')
    .option('--json', 'print JSON')
    .action(doctor);

  program
    .command('verify')
    .description('check the catalog against the blobs, the workflows and the targets')
    .option('--quick', "compare blobs' sizes only, and hash no published file")
    .option('--json', 'print JSON')
    .action(verify);

  program
    .command('copy')
    .description('copy the embedded catalog and blobs into DATABASE_URL and MILLRACE_STORAGE')
    .option('--allow-lost', 'go on without blobs that are missing or damaged')
    .option('--json', 'print JSON')
    .action(copy);

  program
    .command('forget-target <name>')
    .description('say that a target that left the settings no longer has any files')
    .action(forget);
}

async function doctor({ json }: Options): Promise<void> {
  const { diagnose } = await import('../runtime/doctor.ts');
  const checks: Diagnosis[] = [];
  for await (const check of diagnose(await loadSettings())) {
    checks.push(check);
    if (check.status === 'fail') process.exitCode = 1;
    if (json) continue;
    console.log(`${check.status.padEnd(6)}${check.name.padEnd(15)}${printable(check.detail)}`);
    if (check.remedy) console.log(`${''.padEnd(21)}${check.remedy}`);
  }
  if (json) printJson({ checks });
}

/**
 * Requires an existing catalog. In the wrong folder, a new and empty one would pass every check.
 */
export async function openExisting(settings: Settings, asItIs = false): Promise<Services> {
  const { catalogFile } = await import('../platform/settings.ts');
  if (!settings.DATABASE_URL && !existsSync(catalogFile(settings))) {
    throw new PermanentError(
      `There is no catalog in ${settings.MILLRACE_DATA}. Set MILLRACE_DATA.`,
    );
  }
  return (await import('../runtime/services.ts')).openServices('millrace', settings, {
    asItIs,
    isCommand: true,
  });
}

async function forget(name: string): Promise<void> {
  const { ADMIN } = await import('../assets/access/caller.ts');
  const { forgetTarget } = await import('../outlets/publishing/former-targets.ts');
  const services = await openExisting(await loadSettings(), true);
  const catalog = services.catalog.as(ADMIN.name);
  await forgetTarget({ ...services, catalog }, name).finally(() => services.close());
  console.log(`Forgot the target ${name}.`);
}

async function verify({ quick = false, json }: Options): Promise<void> {
  const { Temporal } = await import('../platform/temporal/connection.ts');
  const maintenance = await import('../operations/maintenance/verify.ts');
  const services = await openExisting(await loadSettings(), true);
  const temporal = new Temporal(services.settings);
  const report = await maintenance.verify(services, temporal, { quick });
  await Promise.all([temporal.close(), services.close()]);

  const { blobs, openRuns, problems, notes } = report;
  if (problems.length > 0) process.exitCode = 1;
  if (json) return printJson(report);
  for (const { kind, detail, assetIds } of [...notes, ...problems]) {
    console.log(printable(`${kind}: ${detail} ${assetIds.join(' ')}`));
  }
  const checked = `${counted(blobs, 'blob')} and ${counted(openRuns, 'open asset')}`;
  console.log(`Checked ${checked}: ${counted(problems.length, 'problem')}.`);
}

async function copy({ allowLost, json }: Options): Promise<void> {
  const { bytesToCopy, copyInstallation } = await import('../operations/maintenance/copy.ts');
  const { lockDataFolder } = await import('../platform/folder-lock.ts');
  const settings = await loadSettings();
  if (!settings.DATABASE_URL || !settings.MILLRACE_STORAGE) {
    throw new PermanentError('Set DATABASE_URL and MILLRACE_STORAGE to where the copy is to go.');
  }
  const embedded = { ...settings, DATABASE_URL: undefined, MILLRACE_STORAGE: undefined };
  const source = await openExisting(embedded);
  const lock = lockDataFolder(settings.MILLRACE_DATA);
  const target = await openExisting(settings);

  const bar = startByteBar('Copying', await bytesToCopy(source));
  const onBytes = (bytes: number): void => bar.increment(bytes);
  const copied = await copyInstallation(source, target, { allowLost, onBytes }).finally(() =>
    bar.stop(),
  );
  await Promise.all([source.close(), target.close()]);
  lock.release();
  if (json) return printJson(copied);
  console.log(`Copied ${counted(copied.assets, 'asset')} and ${counted(copied.blobs, 'blob')}.`);
  if (copied.lost.length > 0)
    console.error(`Missing or damaged, and so not copied: ${copied.lost.join(', ')}.`);
}
