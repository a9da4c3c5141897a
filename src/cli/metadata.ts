import { Option, type Command } from 'commander';
import type { UnmappedTag } from '../assets/search/unmapped-tags.ts';
import { assetRoute } from '../client/api-client.ts';
import { createClient } from '../client/client.ts';
import { PermanentError } from '../platform/errors.ts';
import { addField, type Fields } from './fields.ts';
import { withAssets, onAssets } from './on-assets.ts';
import { counted, printJson, printTable } from './output.ts';
import { filterOf, withFilterOptions, type Selection } from './selection.ts';

interface EditOptions extends Selection {
  meta?: Fields;
  lists?: 'add' | 'replace';
  remove?: Fields;
  hide?: string[];
  revert?: string[];
  addTag?: string[];
  removeTag?: string[];
  json?: boolean;
}

function addName(name: string, names: string[] = []): string[] {
  return [...names, name];
}

export function addMetadataCommands(program: Command): void {
  withAssets(program.command('edit'))
    .description("correct assets' metadata; reprocessing never undoes it")
    .option('--meta <key=value>', 'set a field; repeat a key to make a list', addField)
    .addOption(
      new Option(
        '--lists <how>',
        'what --meta does to a list (default: add for many assets, replace for one id)',
      ).choices(['add', 'replace']),
    )
    .option('--remove <key=value>', 'take an item out of a list', addField)
    .option('--hide <key>', 'remove a field, whatever else gives it', addName)
    .option('--revert <key>', "forget a field's edit", addName)
    .option('--add-tag <label>', 'add a tag', addName)
    .option('--remove-tag <label>', 'remove a tag', addName)
    .action(edit);

  withFilterOptions(program.command('unmapped'))
    .description('list the commonest tags and keywords that the taxonomy has no term for')
    .option('--limit <count>', 'how many, up to 200', '50')
    .option('--json', 'print JSON')
    .action(async (options: { limit: string; json?: boolean }) => {
      const api = createClient();
      const query = { ...filterOf(options), limit: options.limit };
      const report = await api.call<{ items: UnmappedTag[] }>('GET', '/unmapped-tags', { query });
      if (options.json) printJson(report);
      else if (report.items.length === 0) console.log('Every tag has a term.');
      else printTable(report.items.map(({ tag, assets }) => [counted(assets, 'asset'), tag]));
    });
}

async function edit(ids: string[], options: EditOptions): Promise<void> {
  const { meta, remove, hide, revert, addTag: addTags, removeTag: removeTags } = options;
  if (!(meta ?? remove ?? hide ?? revert ?? addTags ?? removeTags))
    throw new PermanentError('Give --meta, --remove, --hide, --revert, --add-tag or --remove-tag.');
  const hidden = (hide ?? []).map((name) => [name, null] as const);
  const set = { ...Object.fromEntries(meta ?? []), ...Object.fromEntries(hidden) };
  const lists = options.lists ?? (ids.length === 1 ? 'replace' : 'add');
  const json = {
    set,
    lists,
    remove: remove && Object.fromEntries(remove),
    revert,
    addTags,
    removeTags,
  };
  await onAssets(ids, options, { action: 'edit', edit: json }, (api, id) =>
    api.call('PATCH', `${assetRoute(id)}/metadata`, { json }),
  );
}
