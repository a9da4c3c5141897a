import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ApplicationFailure } from '@temporalio/activity';
import { Author } from '../../src/aem/author.ts';
import { aemTarget } from '../../src/aem/publishing/aem-target.ts';
import { pick } from '../../src/assets/records/state.ts';
import { queuesOf } from '../../src/assets/steps/queues.ts';
import { Learner } from '../../src/assets/teaching/learner.ts';
import { onEachVersion, setUpOutlets } from '../../src/operations/rules/follow.ts';
import type { Services } from '../../src/operations/services.ts';
import { PublicFiles } from '../../src/outlets/public-files.ts';
import type { TargetConfig } from '../../src/outlets/publishing/config.ts';
import { fileTreeTarget } from '../../src/outlets/publishing/targets/file-tree.ts';
import { openTree } from '../../src/outlets/publishing/targets/open-tree.ts';
import type { Target } from '../../src/outlets/publishing/targets/target.ts';
import { messageOf, PermanentError } from '../../src/platform/errors.ts';
import { createDownloader, type Downloader } from '../../src/processing/fetching/downloader.ts';
import { createMediaReader, type MediaReader } from '../../src/processing/media/media-reader.ts';
import { ModuleRunner, whyModuleFails } from '../../src/processing/steps/module-runner.ts';
import { createTagger } from '../../src/processing/tagging/create-tagger.ts';
import { Describer } from '../../src/processing/tagging/remote/describer.ts';
import type { Tagger } from '../../src/processing/tagging/tagger.ts';
import { OpenZips } from '../../src/sources/urls/open-zips.ts';

/** The shared services plus those that only steps need. Child processes start on first use. */
export interface WorkerServices extends Services {
  downloader: Downloader;
  zips: OpenZips;
  media: MediaReader;
  tagger: Tagger | undefined;
  learner: Learner;
  describer: Describer | undefined;
  author: Author | undefined;
  publicFiles: PublicFiles;
  targets: Map<string, Target>;
  modules: Map<string, ModuleRunner>;
  /** The names in `--queues`, or else all that the rules have. */
  queues(): readonly string[];
  /** Catches up with the rules in force, and with the targets and modules that they name. */
  follow: () => Promise<void>;
  /** Aborted when the worker is asked to stop, so that open-ended work can hand over at once. */
  stopping: AbortSignal;
}

export async function openWorkerServices<Shared extends Services>(
  services: Shared,
  stopping: AbortSignal,
  queues?: readonly string[],
): Promise<WorkerServices & Shared> {
  const { config, log } = services;
  let { taxonomy } = config;
  const downloader = createDownloader(config.fetch);
  const worker: WorkerServices & Shared = {
    ...services,
    downloader,
    zips: new OpenZips(downloader, path.join(services.settings.MILLRACE_DATA, 'tmp')),
    media: createMediaReader(config.media),
    tagger: createTagger(config.tagging, config, log),
    learner: new Learner(services),
    describer: config.describe && new Describer(config.describe),
    author: config.aem && new Author(config.aem, config.fetch),
    publicFiles: new PublicFiles(services),
    targets: new Map(),
    modules: new Map(),
    stopping,
    queues: () => queues ?? queuesOf(config),
    follow: onEachVersion(services, async () => {
      await setUpOutlets(services);
      await openTargets(worker);
      await loadModules(worker);
      // An outside service has the terms in its prompt.
      if (config.tagging.type === 'local' || taxonomy.digest === config.taxonomy.digest) return;
      const replaced = worker.tagger;
      ({ taxonomy } = config);
      worker.tagger = createTagger(config.tagging, config, log);
      await replaced?.close();
    }),
    async close(): Promise<void> {
      const { zips, media, publicFiles, tagger, learner, describer, author } = worker;
      const opened = [downloader, zips, media, publicFiles, tagger, learner, describer, author];
      await Promise.all([...opened, ...worker.modules.values()].map(async (each) => each?.close()));
      await services.close();
    },
  };
  await worker.follow();
  return worker;
}

async function openTargets({ config, rules, targets, author }: WorkerServices): Promise<void> {
  for (const [name, target] of config.publish) {
    try {
      targets.set(name, await createTarget(target, author));
    } catch (error) {
      rules.lacks.set(`publish.${name}`, messageOf(error));
    }
  }
}

export async function createTarget(config: TargetConfig, author?: Author): Promise<Target> {
  if (config.type !== 'aem') return fileTreeTarget(await openTree(config), config);
  if (!author) throw new PermanentError('A target of type aem needs the section aem.');
  return aemTarget(author, config);
}

/** A module has to exist only on the workers that poll its step's queue. */
async function loadModules(worker: WorkerServices): Promise<void> {
  const { config, rules, modules, log } = worker;
  for (const name of new Set([...modules.keys(), ...config.customSteps.keys()])) {
    const [step, runner] = [config.customSteps.get(name), modules.get(name)];
    const options =
      step?.module && worker.queues().includes(step.queue)
        ? { module: step.module, ...pick(step, ['memory', 'timeout', 'parallelism']) }
        : undefined;
    if (isDeepStrictEqual(runner?.options, options)) continue;
    modules.delete(name);
    await runner?.close();
    if (!options) continue;
    const fault = await whyModuleFails(options.module);
    if (fault) rules.lacks.set(`customSteps.${name}`, fault);
    else modules.set(name, new ModuleRunner(options));
    if (fault)
      log.error(`customSteps.${name}.module: ${fault} This worker leaves the step to others.`);
  }
}

/**
 * Hands an activity back to Temporal if this worker lacks what it needs. All feeds share their task queues, and a task
 * can arrive just after the rules have changed.
 */
export function leaveToOthersIfLacking({ rules }: Services, owner: string): void {
  const why = rules.lacks.get(owner);
  if (why)
    throw ApplicationFailure.create({ type: 'LeftToOthers', message: why, nextRetryDelay: 1000 });
}
