import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import sharp from 'sharp';
import which from 'which';
import { requireKnownTerms } from '../assets/approval/rules.ts';
import { unpolledQueues } from '../operations/processes.ts';
import { messageOf } from '../platform/errors.ts';
import { createLogger } from '../platform/log.ts';
import { requireWorkerRuntime } from '../platform/machine.ts';
import type { Settings } from '../platform/settings.ts';
import { temporalAddress } from '../platform/temporal/addresses.ts';
import { Temporal } from '../platform/temporal/connection.ts';
import { createTagger } from '../processing/tagging/create-tagger.ts';
import { Describer } from '../processing/tagging/remote/describer.ts';
import { blankJpeg } from '../processing/tagging/small-jpeg.ts';
import { loadTaxonomy } from '../processing/taxonomy/load-taxonomy.ts';
import { openStore } from '../storage/blobs/open-store.ts';
import { whyClosed } from '../storage/catalog/closure.ts';
import { isCurrentFormat } from '../storage/catalog/migrate.ts';
import { openCatalog } from '../storage/catalog/open-catalog.ts';
import { loadConfig } from './config/load-config.ts';
import { requireModules } from './config/modules.ts';
import type { Sections } from './config/schema.ts';
import { versionWith } from '../operations/rules/rule-sets.ts';
import { checkProcesses } from '../operations/rules-status.ts';
import { openServices, type Services } from './services.ts';

export interface Diagnosis {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  remedy?: string;
}

interface Check {
  name: string;
  /** Millrace still works if this check fails, only less well. */
  optional?: true;
  remedy: string;
  /** Says what it found, or throws. */
  run: (settings: Settings, config: Sections) => Promise<string> | string;
}

const CHECKS: Check[] = [
  {
    name: 'machine',
    remedy: 'Until then, no worker can run here.',
    run() {
      requireWorkerRuntime();
      return `Node.js ${process.versions.node} can run a worker here`;
    },
  },
  {
    name: 'catalog',
    remedy: 'Check DATABASE_URL, or that MILLRACE_DATA is a folder that this user can write to.',
    run: tryCatalog,
  },
  {
    name: 'storage',
    remedy:
      'Check that the bucket in MILLRACE_STORAGE exists and the AWS_* settings fit, or the disk.',
    run: tryStorage,
  },
  {
    name: 'restore',
    remedy: 'Run `millrace reconcile`, and then open the catalog as it says.',
    run: (settings) =>
      withServices(settings, async (services) => {
        const reason = services && (await whyClosed(services.catalog.db));
        if (reason) throw new Error(reason);
        return 'shares, delivery and publishing are open';
      }),
  },
  {
    name: 'Temporal',
    remedy: 'Run `millrace dev`, or check the TEMPORAL_* settings and that the namespace exists.',
    async run(settings) {
      const temporal = new Temporal(settings);
      await temporal.ready().finally(() => temporal.close());
      return `${temporalAddress(settings)} answers`;
    },
  },
  {
    name: 'priorities',
    optional: true,
    remedy:
      'Upgrade Temporal to 1.31, or set matching.useNewMatcher to true in its dynamic configuration.',
    async run(settings) {
      if (!settings.TEMPORAL_ADDRESS) return 'the embedded Temporal has them turned on';
      const temporal = new Temporal(settings);
      const { serverVersion } = await temporal
        .call(({ workflowService }) => workflowService.getSystemInfo({}))
        .finally(() => temporal.close());
      return judgePriorities(serverVersion);
    },
  },
  {
    name: 'workers',
    remedy: 'Run `millrace worker`, on this catalog, and check what its --queues leave out.',
    run: (settings) =>
      withServices(settings, async (services) => {
        const idle = services
          ? await unpolledQueues(services.catalog.db, services.config)
          : ['any queue'];
        if (idle.length > 0) throw new Error(`No worker polls: ${idle.join(', ')}.`);
        return 'every task queue is polled';
      }),
  },
  {
    name: 'rules',
    optional: true,
    remedy: 'See what `millrace plan` says, and give each process what it lacks.',
    run: (settings) =>
      withServices(settings, async (services) => {
        if (!services?.rules.version) return 'the next start will put them in force';
        const [status, detail] = await checkProcesses(services);
        if (status !== 'ok') throw new Error(detail);
        const { own, version } = services.rules;
        if (own.exists && (await versionWith(services.catalog.db, own.rules)) !== version)
          throw new Error(`${detail} ${own.file} has other rules.`);
        return detail;
      }),
  },
  {
    name: 'modules',
    remedy: 'Mend the module, or install what it imports beside it.',
    run: (_, config) => requireModules(config).then(() => "every custom step's module loads"),
  },
  {
    name: 'taxonomy',
    remedy: 'Mend the file that `taxonomy` names.',
    async run(_, config) {
      const notes: string[] = [];
      const taxonomy = await loadTaxonomy(config.taxonomy, {
        language: config.taxonomyLanguage,
        onNote: (note) => notes.push(note),
      });
      requireKnownTerms(config, taxonomy);
      return [`${taxonomy.terms.length} terms`, ...notes].join('. ');
    },
  },
  {
    name: 'model',
    optional: true,
    remedy: 'Check `tagging`. Until then assets go on untagged, and are tagged when it works.',
    run: tryModel,
  },
  {
    name: 'describe',
    optional: true,
    remedy: 'Check `describe`. Until then assets go on without alt text, and get it when it works.',
    async run(_, { describe }) {
      if (!describe) return 'no model is configured to write alt text';
      const describer = new Describer(describe);
      await describer.describe(await blankJpeg(), { terms: [] }).finally(() => describer.close());
      return `${describe.model} answered about a blank picture`;
    },
  },
  {
    name: 'lookup',
    remedy: 'Check `lookup.url`, and that the system is up.',
    async run(_, { lookup }) {
      if (!lookup) return 'none is configured';
      // Any response passes, since a fuller check would need a real asset.
      const { origin } = new URL(lookup.url);
      await fetch(origin, {
        method: 'HEAD',
        redirect: 'manual',
        signal: AbortSignal.timeout(lookup.timeout),
      });
      return `${origin} answers`;
    },
  },
  {
    name: 'Perl',
    remedy: 'Install Perl, which ExifTool needs to read embedded metadata.',
    run: () => (process.platform === 'win32' ? 'built in' : which('perl')),
  },
  {
    name: 'ffmpeg',
    optional: true,
    remedy: 'Install ffmpeg to have poster frames for videos.',
    run: () => which('ffmpeg'),
  },
];

/** Tries everything that Millrace depends on, from this machine. */
export async function* diagnose(settings: Settings): AsyncGenerator<Diagnosis> {
  let config: Sections;
  try {
    config = (await loadConfig(settings.MILLRACE_CONFIG)).sections;
    yield { name: 'configuration', status: 'ok', detail: 'valid' };
  } catch (error) {
    const remedy = 'Mend the file, and run this again for the other checks.';
    yield { name: 'configuration', status: 'fail', detail: messageOf(error), remedy };
    return;
  }
  for (const { name, optional, remedy, run } of CHECKS) {
    try {
      yield { name, status: 'ok', detail: await run(settings, config) };
    } catch (error) {
      yield { name, status: optional ? 'warn' : 'fail', detail: messageOf(error), remedy };
    }
  }
}

/** A server does not tell its dynamic configuration, so this goes by its version. */
export function judgePriorities(version: string): string {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major === 1 && minor < 31) {
    throw new Error(
      `Temporal ${version} ignores priorities by default, so uploads and takedowns may wait behind imports.`,
    );
  }
  return 'this Temporal has them turned on by default';
}

/** There are none before the first start, or while the `catalog` check has a fault to report. */
async function withServices(
  settings: Settings,
  check: (services?: Services) => Promise<string>,
): Promise<string> {
  const services = await openServices('doctor', settings, { asItIs: true }).catch(() => undefined);
  return check(services).finally(() => services?.close());
}

async function tryCatalog(settings: Settings): Promise<string> {
  const catalog = await openCatalog(settings);
  const isCurrent = await isCurrentFormat(catalog).finally(() => catalog.close());
  if (!isCurrent) return `${catalog.engine.name} answers; the next start will set it up`;
  await (await openServices('doctor', settings, { asItIs: true })).close();
  return `${catalog.engine.name} answers, and belongs with this storage`;
}

async function tryStorage(settings: Settings, config: Sections): Promise<string> {
  const store = await openStore(settings, config.limits);
  const key = randomUUID();
  try {
    await store.write(key, Readable.from([Buffer.from(key)]));
    const read = await text(await store.read(key));
    await store.remove(key);
    if (read !== key) throw new Error('What was written came back changed.');
    return `${settings.MILLRACE_STORAGE ?? 'the data folder'} writes, reads and removes`;
  } finally {
    await store.close();
  }
}

async function tryModel(settings: Settings, config: Sections): Promise<string> {
  const taxonomy = await loadTaxonomy(config.taxonomy, { language: config.taxonomyLanguage });
  const log = createLogger('doctor', settings.MILLRACE_LOG_LEVEL);
  const tagger = createTagger(config.tagging, { ...config, taxonomy }, log);
  if (!tagger) return 'tagging is turned off';
  try {
    const { model } = await tagger.ready();
    const blank = sharp({ create: { width: 224, height: 224, channels: 3, background: 'grey' } });
    await tagger.tag(await blank.jpeg().toBuffer());
    return `${model} tagged a blank picture`;
  } finally {
    await tagger.close();
  }
}
