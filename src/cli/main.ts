import { Command } from 'commander';
import { codeOf, messageOf } from '../platform/errors.ts';
import { VERSION } from '../platform/installation.ts';
import { addActionCommands } from './actions.ts';
import { addAemCommands } from './aem.ts';
import { addBackupCommands } from './backup.ts';
import { addCollectionCommands } from './collections.ts';
import { addDecisionCommands } from './decisions.ts';
import { addExportCommands } from './export.ts';
import { addHoldCommands } from './holds.ts';
import { addImportCommands } from './imports.ts';
import { addInitCommand } from './init.ts';
import { addJobCommands } from './jobs.ts';
import { addMaintenanceCommands } from './maintenance.ts';
import { addMetadataCsvCommands } from './metadata-csv.ts';
import { addMetadataCommands } from './metadata.ts';
import { addOperationCommands } from './operations.ts';
import { printable } from './output.ts';
import { addRoleCommands } from './roles.ts';
import { addRuleCommands } from './rules.ts';
import { addSpotCheckCommands } from './spot-checks.ts';
import { addStatusCommand } from './status.ts';
import { addUploadCommand } from './upload.ts';
import { addUserCommands } from './users.ts';

// Every command pays for what these files import. So each loads its heavy libraries, such as zod and
// the catalog's, only when it is run.
const program = new Command('millrace')
  .description('A durable pipeline for digital assets')
  .version(VERSION)
  .showHelpAfterError('(add --help for usage)');

addRoleCommands(program);
addInitCommand(program);
addRuleCommands(program);
addUploadCommand(program);
addStatusCommand(program);
addDecisionCommands(program);
addSpotCheckCommands(program);
addHoldCommands(program);
addActionCommands(program);
addImportCommands(program);
addJobCommands(program);
addMetadataCommands(program);
addMetadataCsvCommands(program);
addCollectionCommands(program);
addExportCommands(program);
addOperationCommands(program);
addUserCommands(program);
addMaintenanceCommands(program);
addBackupCommands(program);
addAemCommands(program);

// Ignore a closed pipe, as in `millrace status | head`.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  const lines = messageOf(error).split('\n').map(printable);
  process.stderr.write(`millrace: ${lines.join('\n')}\n`, () => process.exit(1));
}
