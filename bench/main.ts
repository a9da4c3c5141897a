import { Command } from 'commander';
import { DEFAULT_MODEL } from '../src/processing/tagging/local/siglip/releases.ts';
import type { ChangesOptions } from './changes.ts';
import type { ChecksOptions } from './checks/kept-model.ts';
import type { DeliveryOptions } from './delivery/main.ts';
import type { RescoringOptions } from './rescoring.ts';
import type { SearchOptions } from './search.ts';
import type { TaggingOptions } from './tagging.ts';
import type { ThroughputOptions } from './throughput/main.ts';
import type { UpgradeOptions } from './upgrade.ts';

const program = new Command('npm run bench --');
const numbers = (list: string): number[] => list.split(',').map(Number);

program
  .command('throughput')
  .description('photos from arrival to awaiting approval, against BullMQ and a bare loop')
  .requiredOption('--photos <folder>', 'JPEG photos, from which different pictures are made')
  .option(
    '--model <model>',
    'a hub id, a folder or "none"; without it, the default model and then none',
  )
  .option('--assets <count>', 'how many; 300, or 60 where Temporal is emulated', Number)
  .option('--runs <count>', 'how many times to race; the median counts', Number, 3)
  .option('--against <folder>', 'a built checkout of another commit, to compare the overhead with')
  .option('--full-size', 'keep the full counts even where Temporal is emulated')
  .option('--only <parts>', 'some of race,packshots,overhead,backlog,kill,memory', (list) =>
    list.split(','),
  )
  .option('--json', 'end with the figures as one line of JSON')
  .action(async (options: ThroughputOptions) => {
    await (await import('./throughput/main.ts')).benchThroughput(options);
  });

program
  .command('limits')
  .description('each stated limit, at its value and past it, with time and memory capped')
  .option('--file-size <size>', 'in place of the default limits.fileSize, to spare the disk', '2GB')
  .action(async ({ fileSize }: { fileSize: string }) => {
    await (await import('./limits/main.ts')).benchLimits(fileSize);
  });

program
  .command('feed')
  .description('a run in which nothing changed, against merely parsing the same file')
  .option('--records <list>', 'the sizes to try', numbers, [100_000, 1_000_000])
  .action(async ({ records }: { records: number[] }) => {
    await (await import('./feed.ts')).benchUnchangedFeed(records);
  });

program
  .command('first-import')
  .description(
    'imports and publishes small images with a worker killed on the way, then reprocesses them',
  )
  .option('--records <count>', 'how many', Number, 2000)
  .action(async ({ records }: { records: number }) => {
    await (await import('./first-import.ts')).benchFirstImport(records);
  });

program
  .command('changes')
  .description("retitling a feed's assets, undoing that and moving them, against importing them")
  .option('--records <count>', 'how many are imported', Number, 1000)
  .option('--grow-to <count>', 'measure again with this many, a multiple of the records', Number)
  .action(async (options: ChangesOptions) => {
    await (await import('./changes.ts')).benchChanges(options);
  });

program
  .command('search')
  .description(
    'the first page of a browse, a search, a filter and a search by picture, at 10,000 and 1,000,000 assets',
  )
  .option('--database <url>', 'an empty, throwaway Postgres database to fill, in place of SQLite')
  .option('--size <count>', 'how many assets, in place of a million', Number, 1_000_000)
  .option('--only <part>', '"words" leaves out search by picture')
  .action(async (options: SearchOptions) => {
    await (await import('./search.ts')).benchSearch(options);
  });

program
  .command('upgrade')
  .description('the first start on a catalog of 0.2.0 with a million assets')
  .option('--database <url>', 'an empty, throwaway Postgres database to fill, in place of SQLite')
  .option('--size <count>', 'how many assets, in place of a million', Number, 1_000_000)
  .action(async (options: UpgradeOptions) => {
    await (await import('./upgrade.ts')).benchUpgrade(options);
  });

program
  .command('rescoring')
  .description(
    'scoring stored embeddings again against tagging, a plan, and fitting many taught terms',
  )
  .requiredOption('--photos <folder>', 'at least as many JPEG files, at any depth')
  .option('--assets <count>', 'how many are tagged', Number, 200)
  .option('--grow-to <count>', 'then copy them in SQL, up to this many', Number)
  .action(async (options: RescoringOptions) => {
    await (await import('./rescoring.ts')).benchRescoring(options);
  });

program
  .command('takedown')
  .description(
    'how long a withdrawn file stays public: when idle, and behind a backlog of publishing',
  )
  .option('--backlog <count>', 'how many assets are published meanwhile', Number, 1250)
  .option('--per-second <rate>', "the target's rate limit", Number, 20)
  .action(async (options: { backlog: number; perSecond: number }) => {
    await (await import('./takedown.ts')).benchTakedown(options);
  });

program
  .command('bulk-approval')
  .description('how fast a bulk approval is published, and how long an upload takes meanwhile')
  .option('--assets <count>', 'how many are approved', Number, 600)
  .action(async ({ assets }: { assets: number }) => {
    await (await import('./bulk-approval.ts')).benchBulkApproval(assets);
  });

program
  .command('delivery')
  .description('first requests against ipx, repeats against a bare server, and a flood of AVIFs')
  .requiredOption('--photos <folder>', 'JPEG photos from cameras')
  .option('--database <url>', 'an empty, throwaway Postgres database, in place of SQLite')
  .option('--storage <url>', 'an empty s3://bucket/prefix, in place of the disk')
  .action(async (options: DeliveryOptions) => {
    await (await import('./delivery/main.ts')).benchDelivery(options);
  });

program
  .command('recovery')
  .description('how long an asset is held up by each fault and outage')
  .option('--only <faults>', 'some of them, such as sigkill,freeze', (list) => list.split(','))
  .action(async ({ only }: { only?: string[] }) => {
    await (await import('./recovery.ts')).benchRecovery(only);
  });

program
  .command('tagging')
  .description('accuracy, and the cost of a large taxonomy')
  .requiredOption(
    '--samples <folder>',
    'as docs/accuracy.md describes',
    process.env.MILLRACE_SAMPLES,
  )
  .option('--model <model>', 'a hub id or a folder', DEFAULT_MODEL)
  .option('--only <part>', 'accuracy, teaching or scale')
  .action(async (options: TaggingOptions) => {
    await (await import('./tagging.ts')).benchTagging(options);
  });

function onSamples(name: string): Command {
  return program
    .command(name)
    .requiredOption(
      '--samples <folder>',
      'as docs/accuracy.md describes',
      process.env.MILLRACE_SAMPLES,
    )
    .option('--model <model>', 'a hub id or a folder', DEFAULT_MODEL)
    .option('--keep <folder>', "keep the pictures' embeddings there, for a quick second run");
}

onSamples('checks')
  .description('how many clean pictures, and how many with planted faults, pass all the checks')
  .action(async (options: ChecksOptions) => {
    await (await import('./checks/main.ts')).benchChecks(options);
  });

onSamples('fit-watermark')
  .description("fits a model's watermark vector, and writes it to data/watermark.json")
  .action(async (options: ChecksOptions) => {
    await (await import('./checks/fit-watermark.ts')).fitWatermark(options);
  });

await program.parseAsync();
