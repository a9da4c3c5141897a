import bytes from 'bytes';
import { messageOf } from '../../platform/errors.ts';
import { installedFile } from '../../platform/installation.ts';
import { ProcessLostError, ProcessPool } from '../../platform/isolation/process-pool.ts';
import type { StepInput } from './define-step.ts';
import type { ModuleService } from './module-process.ts';
import type { Reply } from './reply.ts';

interface Options {
  module: string;
  memory: number;
  timeout: number;
  parallelism: number;
}

function openPool(size: number): ProcessPool<ModuleService> {
  const script = installedFile('dist/src/processing/steps/module-process.js');
  return new ProcessPool({ script, size });
}

/**
 * Loads a module as a run would, but does not call its step. If that fails, it gives one sentence
 * with the file, the cause and the remedy.
 */
export async function whyModuleFails(
  module: string,
  { memory = Infinity, timeout = 60_000 }: Partial<Pick<Options, 'memory' | 'timeout'>> = {},
): Promise<string | undefined> {
  const pool = openPool(1);
  try {
    await pool.call('load', { module, memory }, { timeoutMs: timeout });
    return undefined;
  } catch (error) {
    if (!(error instanceof ProcessLostError)) return messageOf(error);
    return `The module '${module}' does not load (${error.message}), so check the code that runs when it is imported.`;
  } finally {
    await pool.close();
  }
}

/** Runs one step's module in child processes of its own, where a fault costs only that attempt. */
export class ModuleRunner {
  readonly options: Options;
  readonly #pool: ProcessPool<ModuleService>;

  constructor(options: Options) {
    this.options = options;
    this.#pool = openPool(options.parallelism);
  }

  async run(input: StepInput, signal?: AbortSignal): Promise<Reply> {
    const { module, memory, timeout: timeoutMs } = this.options;
    try {
      return await this.#pool.call('run', { module, memory, input }, { timeoutMs, signal });
    } catch (error) {
      if (!(error instanceof ProcessLostError)) throw error;
      const message =
        error.reason === 'timed-out'
          ? `The module was stopped, because ${error.message}. See its \`timeout\`.`
          : `The module crashed, or grew by more than its \`memory\` of ${bytes(memory)}: ${error.message}.`;
      throw new Error(message, { cause: error });
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
