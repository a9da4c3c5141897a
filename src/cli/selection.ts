import { InvalidArgumentError, type Command } from 'commander';
import type { Client } from '../client/client.ts';
import { PermanentError } from '../platform/errors.ts';

const FILTER_OPTIONS = [
  ['--batch <id>', 'assets in a batch'],
  ['--collection <id>', 'assets in a collection'],
  ['--feed <name>', "a feed's assets"],
  ['--import <id>', 'assets that an import created or changed'],
  ['--status <status>', 'assets with a status, such as awaiting_approval or failed'],
  ['--availability <state>', 'assets that are public, or embargoed, expired or otherwise not'],
  ['--folder <path>', 'assets in a folder or below it'],
  ['--term <term>', 'assets with a taxonomy term or one below it'],
  ['--type <type>', 'assets of a type, such as image or application/pdf'],
  ['--external-id <id>', 'the asset with an external id'],
  ['--failed-step <step>', 'assets that failed at a step, or at "any"'],
  ['--cause <text>', 'assets that failed for one reason, as `millrace failures` gives it'],
  ['--duplicates', 'copies of an earlier asset: with its bytes, or with its picture'],
  ['--untagged', 'assets that wait for the tagging model'],
  ['--undescribed', 'assets that wait for the model that writes alt text'],
  ['--failed-check <name>', 'assets that fail a check'],
  ['--approved-by <who>', 'assets whose live file was approved by a rule, or by a person'],
  ['--spot-check', 'assets that wait for a spot check'],
  ['--stage <name>', 'assets that wait at a stage of approval'],
  ['--expires-by <date>', 'assets that will expire by a date'],
  ['--same-picture-as <id>', "an asset's duplicates and near-duplicates"],
  ['--field <field:value>', 'assets with a value or a range, such as brand:Acme or rating:>=4'],
  ['-q, --query <words>', 'assets that a search finds'],
] as const;

const FILTER_KEYS = [
  'batch',
  'collection',
  'feed',
  'status',
  'availability',
  'folder',
  'term',
  'type',
  'externalId',
  'failedStep',
  'cause',
  'duplicates',
  'untagged',
  'undescribed',
  'failedCheck',
  'approvedBy',
  'spotCheck',
  'stage',
  'expiresBy',
  'samePictureAs',
];

/** The query of `GET /api/assets`. */
export type FilterQuery = Record<string, string | string[] | boolean>;

export interface Selection {
  all?: boolean;
}

export function withFilterOptions(command: Command): Command {
  for (const [flags, description] of FILTER_OPTIONS) {
    if (flags.startsWith('--field')) command.option(flags, description, addValue);
    else if (flags.includes('<')) command.option(flags, description, onlyValue);
    else command.option(flags, description);
  }
  return command;
}

/** An unset shell variable must not widen a filter to everything. */
export function notBlank(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

/** A second value would silently take the first one's place. */
function onlyValue(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('It can be given only once.');
  return notBlank(value);
}

function addValue(value: string, earlier: string[] = []): string[] {
  return [...earlier, notBlank(value)];
}

export function filterOf(options: object): FilterQuery {
  const filter: FilterQuery = {};
  for (const [name, value] of Object.entries(options) as [string, string][]) {
    if (FILTER_KEYS.includes(name)) filter[name] = value;
    if (name === 'import') filter.batch = value;
    if (name === 'field') filter.meta = value;
    if (name === 'query') filter.q = value;
  }
  return filter;
}

/** Makes a command take ids, a filter or `--all`. */
export function withSelection(command: Command): Command {
  return withFilterOptions(command)
    .argument('[ids...]', 'asset ids; or give a filter')
    .option('--all', 'every asset')
    .option('--json', 'print JSON');
}

/**
 * Returns the filter, or undefined if ids were given. Selecting every asset takes an explicit
 * `--all`.
 */
export function chosenFilter(ids: string[], options: Selection): FilterQuery | undefined {
  const filter = filterOf(options);
  const ways = [ids.length > 0, Object.keys(filter).length > 0, options.all].filter(Boolean);
  if (ways.length !== 1) {
    throw new PermanentError(
      'Say which assets: either ids, or a filter such as --batch, or --all.',
    );
  }
  return ids.length > 0 ? undefined : filter;
}

/** The ids of the assets that were given, or that a filter finds. */
export async function* chosenIds(
  api: Client,
  ids: string[],
  options: Selection,
): AsyncGenerator<string> {
  const filter = chosenFilter(ids, options);
  if (!filter) return yield* ids;
  for await (const { id } of api.search(filter)) yield id;
}
