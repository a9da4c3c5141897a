import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { codeOf, messageOf, PermanentError } from '../../../platform/errors.ts';
import { configureDownloads, DEFAULT_HUB } from './hub.ts';
import type { Report } from './progress.ts';
import { DownloadError, WrongFileError } from './siglip/download.ts';
import { FILES, readConfig } from './siglip/files.ts';
import { prepareFolder, prepareRelease } from './siglip/prepare.ts';
import { RELEASES } from './siglip/releases.ts';

export interface SourceOptions {
  /** A hub id or an absolute folder. */
  model: string;
  /** The address of a mirror of the hub. */
  hub: string | undefined;
  cache: string;
  threads: number | undefined;
  /** For the picture tower, if it is to have fewer. */
  pictureThreads?: number;
}

const CHOOSE_A_MODEL =
  `Set tagging.model to ${[...RELEASES.keys()].join(', ')} or a folder with the files of either, ` +
  'or remove the setting for the default';

/** How JavaScript and ONNX Runtime report it. A model that does not fit in memory is not damaged. */
const OUT_OF_MEMORY = /allocation failed|bad.alloc|failed to allocate/i;

/** Returns the folder of the converted model. On first use, that is downloaded and converted. */
export function locateModel(options: SourceOptions, report: Report): Promise<string> {
  const located = path.isAbsolute(options.model) ? fromFolder(options) : fromHub(options, report);
  return located.catch(async (cause: unknown) => {
    throw await explainFailure(cause);
  });
}

async function fromHub({ model, hub, cache }: SourceOptions, report: Report): Promise<string> {
  const release = RELEASES.get(model);
  if (!release) throw new Error('Millrace runs only SigLIP and SigLIP 2, and this is not their id');
  configureDownloads();
  const places = { hub: (hub || DEFAULT_HUB).replace(/\/+$/, ''), cache };
  return prepareRelease(model, release, places, report);
}

async function fromFolder({ model: folder, cache }: SourceOptions): Promise<string> {
  const has = (file: string): boolean => existsSync(path.join(folder, file));
  if (!has(FILES.config)) throw new Error('there is no config.json in that folder');
  const { model_type: type, logits } = await readConfig(folder);
  if (type !== 'siglip') {
    throw new Error(`Millrace runs only SigLIP and SigLIP 2, and this model's type is ${type}`);
  }
  if (has('model.safetensors')) return prepareFolder(folder, cache);
  // Only Millrace's own conversion has `logits`. It may have been copied from a cache.
  if (logits) return folder;
  throw new Error("there is no model.safetensors in that folder, and others' ONNX is not read");
}

/**
 * Adds the remedy to a failure to load.
 *
 * @param cached the folder in the cache that was being read, which is dropped if it is unreadable
 */
export async function explainFailure(cause: unknown, cached?: string): Promise<Error> {
  let problem = messageOf(cause).replace(/\.$/, '');
  let remedy = CHOOSE_A_MODEL;
  const isOutOfMemory = OUT_OF_MEMORY.test(problem);
  const isDamaged =
    cached !== undefined &&
    !isOutOfMemory &&
    (cause instanceof SyntaxError ||
      codeOf(cause) === 'ENOENT' ||
      /Load model from .* failed/.test(problem));
  if (isDamaged) {
    await rm(cached, { recursive: true, force: true });
    problem = `its copy in the cache is unreadable (${problem})`;
    remedy = 'It will be set up again';
  } else if (isOutOfMemory) {
    remedy = 'Give the worker more memory';
  } else if (codeOf(cause) === 'ENOSPC') {
    remedy = 'Make room on that disk, or set MILLRACE_CACHE to a folder on another';
  } else if (cause instanceof DownloadError) {
    remedy = 'Check the connection, or set tagging.model to a folder that holds the model';
  }
  // These errors are permanent: a retry would download everything again, and probably fail the
  // same way.
  const Failure = isDamaged || cause instanceof WrongFileError ? PermanentError : Error;
  return new Failure(`${problem}. ${remedy}.`, { cause });
}
