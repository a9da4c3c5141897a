import { codeOf, messageOf } from '../platform/errors.ts';
import { printable } from './output.ts';
import { createProgram } from './program.ts';

// Ignore a closed pipe, as in `millrace status | head`.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  const lines = messageOf(error).split('\n').map(printable);
  process.stderr.write(`millrace: ${lines.join('\n')}\n`, () => process.exit(1));
}
