import { Command, type Option } from 'commander';
import { createProgram } from '../../src/cli/program.ts';
import { withFilterOptions } from '../../src/cli/selection.ts';
import { code, prose, table } from './markdown.ts';

const FILTERS = withFilterOptions(new Command()).options;

function isFilter({ flags, description }: Option): boolean {
  return FILTERS.some((it) => it.flags === flags && it.description === description);
}

function sectionsOf(command: Command, parents: string): string[] {
  const help = command.createHelp();
  const name = `${parents} ${command.name()}`;
  const takesFilters = command.options.filter(isFilter).length === FILTERS.length;
  const options = command.options.filter((it) => !it.hidden && !(takesFilters && isFilter(it)));
  const rows = [
    ...help
      .visibleArguments(command)
      .map((it) => [code(it.name()), prose(help.argumentDescription(it))]),
    ...options.map((it) => [
      code(it.flags),
      prose(help.optionDescription(it)) + (it.mandatory ? '. Required' : ''),
    ]),
  ];
  return [
    `### ${name}`,
    code(`${name} ${command.usage()}`),
    `${prose(command.description())}.${takesFilters ? ' It takes the [filters](#filters).' : ''}`,
    ...(rows.length > 0 ? [table(['Argument or option', 'Meaning'], rows)] : []),
    ...command.commands.flatMap((each) => sectionsOf(each, name)),
  ];
}

export function commandsPage(): string[] {
  const { commands } = createProgram();
  const tasks = [...new Set(commands.map((it) => it.helpGroup()))];
  return [
    '# Commands',
    '[Commands, the API and events](../api.md#commands) says what all commands have in common.',
    ...tasks.flatMap((task) => [
      `## ${task.replace(/:$/, '')}`,
      ...commands
        .filter((it) => it.helpGroup() === task)
        .flatMap((it) => sectionsOf(it, 'millrace')),
    ]),
    '## Filters',
    table(
      ['Option', 'Finds'],
      FILTERS.map((it) => [code(it.flags), prose(it.description)]),
    ),
  ];
}
