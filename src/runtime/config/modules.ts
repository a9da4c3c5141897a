import { PermanentError } from '../../platform/errors.ts';
import { whyModuleFails } from '../../processing/steps/module-runner.ts';
import type { Config } from './schema.ts';

/** Loads each custom step's module once, so that a faulty one is found before it fails every asset. */
export async function requireModules({ customSteps }: Pick<Config, 'customSteps'>): Promise<void> {
  for (const [name, { module }] of customSteps) {
    const fault = module && (await whyModuleFails(module));
    if (fault) throw new PermanentError(`customSteps.${name}.module: ${fault}`);
  }
}
