import { Command } from 'commander';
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
import { addRoleCommands } from './roles.ts';
import { addRuleCommands } from './rules.ts';
import { addSpotCheckCommands } from './spot-checks.ts';
import { addStatusCommand } from './status.ts';
import { addUploadCommand } from './upload.ts';
import { addUserCommands } from './users.ts';

// Every command pays for what these files import. So each loads its heavy libraries, such as zod and
// the catalog's, only when it is run.
const COMMANDS_BY_TASK: Record<string, ((program: Command) => void)[]> = {
  'Run and configure': [addRoleCommands, addInitCommand, addRuleCommands],
  'Bring assets in': [addUploadCommand, addImportCommands],
  'Find, share and export': [addStatusCommand, addCollectionCommands, addExportCommands],
  'Review and take down': [addDecisionCommands, addSpotCheckCommands, addHoldCommands],
  'Change assets': [addMetadataCommands, addMetadataCsvCommands, addActionCommands],
  'Watch and control the work': [addJobCommands, addOperationCommands],
  'Manage access': [addUserCommands],
  'Check, back up and migrate': [addMaintenanceCommands, addBackupCommands, addAemCommands],
};

export function createProgram(): Command {
  const program = new Command('millrace')
    .description('A durable pipeline for digital assets')
    .version(VERSION)
    .showHelpAfterError('(add --help for usage)');
  for (const [task, adders] of Object.entries(COMMANDS_BY_TASK)) {
    program.commandsGroup(`${task}:`);
    for (const addCommands of adders) addCommands(program);
  }
  return program.commandsGroup('Get help:').helpCommand(true);
}
