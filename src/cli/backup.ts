import { Option, type Command } from 'commander';
import type { Choices } from '../operations/maintenance/reconcile.ts';
import type { Survey } from '../operations/maintenance/survey.ts';
import { startByteBar } from '../platform/progress-bar.ts';
import { openExisting } from './maintenance.ts';
import { counted, printable, printJson } from './output.ts';
import { loadSettings } from './settings.ts';

const MOST_PRINTED = 1000;

const HEADINGS = {
  missing: 'Approved here, but gone from a target. They may have been taken down since the backup',
  changed: "Moved or replaced on a target. Opening puts back the catalog's files",
  unapproved:
    'On a target, but not approved for it here. Opening removes them, unless you approve them first',
  unknown: 'On a target, but their assets are not in this catalog',
  doubtful: "At an asset's path, but perhaps not Millrace's. They stay unless you remove them",
};

/** These work on the catalog and storage directly, so they take a server's settings. */
export function addBackupCommands(program: Command): void {
  program
    .command('backup <folder>')
    .description('copy the catalog, the blobs and the secrets into a folder, also while running')
    .option('--json', 'print JSON')
    .action(backup);

  program
    .command('close')
    .description('close a catalog that another tool has restored, until it is reconciled')
    .action(close);

  program
    .command('reconcile')
    .description('compare a restored catalog with the targets')
    .option('--open', 'settle the differences, and open shares, delivery and publishing')
    .addOption(
      new Option('--missing <action>', 'for assets that a target lacks').choices([
        'withdraw',
        'publish',
      ]),
    )
    .addOption(
      new Option('--unknown <action>', 'for files of assets that the catalog lacks').choices([
        'keep',
        'remove',
      ]),
    )
    .option('--skip-unchecked', 'open even if a target could not be checked')
    .option('-m, --comment <text>', 'for the audit trail')
    .option('--json', 'print JSON')
    .action(reconcile);
}

async function backup(folder: string, { json }: { json?: boolean }): Promise<void> {
  const { backUp } = await import('../operations/maintenance/backup.ts');
  const { bytesToCopy } = await import('../operations/maintenance/copy.ts');
  const services = await openExisting(await loadSettings(), true);
  const bar = startByteBar('Backing up', await bytesToCopy(services));
  const made = await backUp(services, folder, (bytes) => bar.increment(bytes)).finally(() => {
    bar.stop();
    return services.close();
  });

  const { assets, blobs, lost, secretsLeftOut } = made;
  if (lost.length > 0) process.exitCode = 1;
  if (json) return printJson(made);
  console.log(
    `Backed up ${counted(assets, 'asset')} and ${counted(blobs, 'blob')} into ${folder}.`,
  );
  console.log(
    `Keep these too: ${['millrace.yaml', 'the taxonomy', ...secretsLeftOut].join(', ')}.`,
  );
  if (lost.length > 0) {
    const count = counted(lost.length, 'blob');
    console.error(`The backup lacks ${count} that storage has lost. Run \`millrace verify\`.`);
  }
}

async function close(): Promise<void> {
  const { ADMIN } = await import('../assets/access/caller.ts');
  const { closeCatalog, whyClosed } = await import('../storage/catalog/closure.ts');
  const services = await openExisting(await loadSettings());
  await services.catalog.as(ADMIN.name).write(closeCatalog);
  console.log(await whyClosed(services.catalog.db).finally(() => services.close()));
}

async function reconcile(options: Choices & { open?: boolean; json?: boolean }): Promise<void> {
  const { followTargetSettings } = await import('../outlets/publishing/former-targets.ts');
  const { whyClosed } = await import('../storage/catalog/closure.ts');
  const { surveyTargets } = await import('../operations/maintenance/survey.ts');
  const maintenance = await import('../operations/maintenance/reconcile.ts');
  const services = await openExisting(await loadSettings());
  try {
    await followTargetSettings(services);
    const survey = await surveyTargets(services);
    if (options.json) printJson(survey);
    else printSurvey(survey);
    if (options.open) await maintenance.reconcile(services, survey, options);
    if (options.json) return;
    console.log(
      (await whyClosed(services.catalog.db))
        ? 'Repeat the takedowns that you know of, then run `millrace reconcile --open`.'
        : 'Shares, delivery and publishing are open.',
    );
  } finally {
    await services.close();
  }
}

function printSurvey(survey: Survey): void {
  for (const [kind, heading] of Object.entries(HEADINGS)) {
    const files = survey[kind as keyof typeof HEADINGS];
    if (files.length === 0) continue;
    console.log(`${kind}: ${heading}.`);
    for (const { assetId, target, path } of files.slice(0, MOST_PRINTED))
      console.log(printable(`  ${assetId}  ${target}  ${path}`));
    if (files.length > MOST_PRINTED) console.log(`  --json lists all ${files.length}.`);
  }
  for (const { target, reason } of survey.unchecked)
    console.log(printable(`unchecked: The target ${target} could not be checked. ${reason}`));
  const [assets, links] = [
    counted(survey.untraceable, 'approved asset'),
    counted(survey.shares, 'share link'),
  ];
  console.log(`No target can vouch for ${assets}, ${links}, or the accounts and tokens.`);
}
