import type { ExifTool } from 'exiftool-vendored';
import { messageOf } from '../../../platform/errors.ts';
import { mendClipOffset } from './clip-offset.ts';
import { mendPictureIndex } from './picture-index.ts';
import { spawnExifTool } from './spawn-exiftool.ts';

export type Tags = Record<string, unknown>;

type Task<Result> = (tool: ExifTool) => Promise<Result>;

/** ExifTool ran, but this file hung or crashed it. */
export class UnreadableMetadataError extends Error {
  override name = 'UnreadableMetadataError';
}

/**
 * Long-running ExifTool processes, started on demand. One command with `-use MWG` makes its process
 * ignore EXIF in unusual places from then on, so only a pool that reads fields may be given it.
 */
export class ExifToolPool {
  readonly #options: { timeout: number; parallelism: number };
  /** One function for each task in progress, which rejects that task. */
  readonly #interrupts = new Set<(reason: unknown) => void>();
  #tool: Promise<ExifTool> | undefined;
  #closed = false;

  constructor(options: { timeout: number; parallelism: number }) {
    this.#options = options;
  }

  read(file: string, readArgs: string[], signal?: AbortSignal): Promise<Tags> {
    // Ignoring minor errors would also lift ExifTool's limits on the length of lists.
    const options = { readArgs, useMWG: false, ignoreMinorErrors: false };
    return this.#run((tool) => tool.readRaw(file, options), signal);
  }

  /** Writes `copy`, which is `file` with the changes that ExifTool's arguments make. */
  async copyChanged(
    file: string,
    copy: string,
    changes: string[],
    signal?: AbortSignal,
  ): Promise<void> {
    const writeArgs = ['-m', ...changes, '-o', copy];
    // With no tag to set, the library would add an argument that overrides `-o`.
    const options = { writeArgs, useMWG: false };
    await this.#run((tool) => tool.write(file, { GPSAltitude: null }, options), signal);
    await mendPictureIndex(file, copy);
    await mendClipOffset(copy);
  }

  async #run<Result>(task: Task<Result>, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    if (this.#closed) throw new Error('The worker is shutting down.');

    let interrupt: (reason: unknown) => void = () => {};
    const interrupted = new Promise<never>((_, reject) => (interrupt = reject));
    const onAbort = (): void => interrupt(signal?.reason);
    this.#interrupts.add(interrupt);
    signal?.addEventListener('abort', onAbort);
    try {
      return await Promise.race([interrupted, this.#perform(task)]);
    } finally {
      this.#interrupts.delete(interrupt);
      signal?.removeEventListener('abort', onAbort);
    }
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#stop(new Error('The worker is shutting down.'));
  }

  async #perform<Result>(task: Task<Result>): Promise<Result> {
    const tool = await (this.#tool ??= this.#start());
    try {
      return await task(tool);
    } catch (error) {
      throw new UnreadableMetadataError(messageOf(error), { cause: error });
    }
  }

  async #start(): Promise<ExifTool> {
    // Loaded late, so that commands that only check the configuration start quickly.
    const { ExifTool, exiftoolPath } = await import('exiftool-vendored');
    const tool = new ExifTool({
      processFactory: async () => spawnExifTool(await exiftoolPath()),
      checkPerl: false,
      maxProcs: this.#options.parallelism,
      taskTimeoutMillis: this.#options.timeout,
      taskRetries: 1,
    });
    // Stop on a start error. Otherwise the library keeps retrying, and reads wait forever.
    tool.on('startError', (cause) => {
      if (tool.ended) return;
      const message = `ExifTool could not start (${messageOf(cause)}). Check that perl is on PATH.`;
      void this.#stop(new Error(message, { cause }));
    });
    return tool;
  }

  async #stop(reason: Error): Promise<void> {
    const tool = this.#tool;
    this.#tool = undefined;
    for (const interrupt of this.#interrupts) interrupt(reason);
    await (await tool)?.end(false);
  }
}
