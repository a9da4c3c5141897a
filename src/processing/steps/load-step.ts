import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { messageOf, PermanentError } from '../../platform/errors.ts';
import type { Step } from './define-step.ts';

/** Imports a step's module. The message of its error is one line, with the file, the cause and the remedy. */
export async function loadStep(module: string): Promise<Step> {
  if (!existsSync(module))
    throw new Error(
      `The module '${module}' does not exist, so put the module there or correct the path.`,
    );
  const loading = import(pathToFileURL(module).href) as Promise<{ default?: unknown }>;
  const { default: step } = await loading.catch((error: unknown) => {
    const cause = messageOf(error).replace(/( imported from .*|\.?(\n.*)?)$/s, '');
    throw new Error(`The module '${module}' does not load (${cause}), so ${remedyFor(cause)}.`, {
      cause: error,
    });
  });
  if (typeof step === 'function') return step as Step;
  throw new PermanentError(
    `The module '${module}' exports no step, so give it \`export default defineStep(…)\`.`,
  );
}

function remedyFor(cause: string): string {
  const missing = /^Cannot find package '(.+?)'/.exec(cause)?.[1];
  if (missing) return `run \`npm install ${missing}\` in its folder`;
  // A package.json above the file says that a `.js` file is CommonJS.
  if (/^Cannot use import statement outside a module|^Unexpected token 'export'/.test(cause))
    return 'give it a name that ends in .mjs';
  return 'correct the module or what it imports';
}
