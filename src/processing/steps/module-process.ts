import { Console } from 'node:console';
import { guardMemory } from '../../platform/isolation/memory-guard.ts';
import { serve } from '../../platform/isolation/serve.ts';
import type { Step, StepInput } from './define-step.ts';
import { loadStep } from './load-step.ts';
import './register.ts';
import { moduleReplySchema, readReply, type Reply } from './reply.ts';

// What a module prints goes to the worker's log.
globalThis.console = new Console(process.stderr);

interface Call {
  module: string;
  memory: number;
}

let isGuarded = false;

function loadGuarded({ module, memory }: Call): Promise<Step> {
  // The guard lasts as long as the process, so that it also ends a slow leak.
  if (!isGuarded) guardMemory(memory);
  isGuarded = true;
  return loadStep(module);
}

const service = {
  async load(call: Call): Promise<void> {
    await loadGuarded(call);
  },

  async run(call: Call & { input: StepInput }): Promise<Reply> {
    const step = await loadGuarded(call);
    return readReply(moduleReplySchema, await step(call.input));
  },
};

export type ModuleService = typeof service;

serve(service);
