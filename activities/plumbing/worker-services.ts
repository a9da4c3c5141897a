import { Author } from '../../src/aem/author.ts';
import { aemTarget } from '../../src/aem/publishing/aem-target.ts';
import type { Services } from '../../src/operations/services.ts';
import { PublicFiles } from '../../src/outlets/public-files.ts';
import type { TargetConfig } from '../../src/outlets/publishing/config.ts';
import { fileTreeTarget } from '../../src/outlets/publishing/targets/file-tree.ts';
import { openTree } from '../../src/outlets/publishing/targets/open-tree.ts';
import type { Target } from '../../src/outlets/publishing/targets/target.ts';
import { PermanentError } from '../../src/platform/errors.ts';
import { createDownloader, type Downloader } from '../../src/processing/fetching/downloader.ts';
import { createMediaReader, type MediaReader } from '../../src/processing/media/media-reader.ts';
import { ModuleRunner } from '../../src/processing/steps/module-runner.ts';
import { createTagger } from '../../src/processing/tagging/create-tagger.ts';
import type { Tagger } from '../../src/processing/tagging/tagger.ts';

/** The shared services plus those that only steps need. Child processes start on first use. */
export interface WorkerServices extends Services {
  downloader: Downloader;
  media: MediaReader;
  tagger: Tagger | undefined;
  author: Author | undefined;
  publicFiles: PublicFiles;
  targets: Map<string, Target>;
  modules: Map<string, ModuleRunner>;
  /** Aborted when the worker is asked to stop, so that open-ended work can hand over at once. */
  stopping: AbortSignal;
}

export async function openWorkerServices(
  services: Services,
  stopping: AbortSignal,
): Promise<WorkerServices> {
  const { config, taxonomy, log } = services;
  const downloader = createDownloader(config.fetch);
  const media = createMediaReader(config.media);
  const tagger = createTagger(config.tagging, { taxonomy, log });
  const author = config.aem && new Author(config.aem, config.fetch);
  const publicFiles = new PublicFiles(services);
  const targets = new Map<string, Target>();
  for (const [name, target] of config.publish)
    targets.set(name, await createTarget(target, author));
  const modules = new Map<string, ModuleRunner>();
  for (const [name, { module, ...limits }] of config.customSteps)
    if (module) modules.set(name, new ModuleRunner({ module, ...limits }));
  return {
    ...services,
    downloader,
    media,
    tagger,
    author,
    publicFiles,
    targets,
    modules,
    stopping,
    async close(): Promise<void> {
      await Promise.all(
        [downloader, media, publicFiles, tagger, author, ...modules.values()].map(async (each) =>
          each?.close(),
        ),
      );
      await services.close();
    },
  };
}

export async function createTarget(config: TargetConfig, author?: Author): Promise<Target> {
  if (config.type !== 'aem') return fileTreeTarget(await openTree(config), config);
  if (!author) throw new PermanentError('A target of type aem needs the section aem.');
  return aemTarget(author, config);
}
