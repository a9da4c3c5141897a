import type { Command } from 'commander';
import { ApiClient } from './api-client.ts';
import { printJson, printTable } from './output.ts';

interface Options {
  json?: boolean;
}

export function addTokenCommands(program: Command): void {
  const token = program.command('token').description("manage approvers' tokens");

  token
    .command('create <name>')
    .description('make a token that reads assets and decides on them under this name')
    .option('--json', 'print JSON')
    .action(async (name: string, { json }: Options) => {
      const api = await ApiClient.fromEnvironment();
      const created = await api.call<{ token: string }>('POST', '/tokens', { json: { name } });
      return json ? printJson(created) : console.log(created.token);
    });

  token
    .command('list')
    .description('list the names that have a token')
    .option('--json', 'print JSON')
    .action(async ({ json }: Options) => {
      const api = await ApiClient.fromEnvironment();
      const list = await api.call<{ items: { name: string; createdAt: string }[] }>(
        'GET',
        '/tokens',
      );
      if (json) printJson(list);
      else printTable(list.items.map(({ name, createdAt }) => [name, createdAt]));
    });

  token
    .command('revoke <name>')
    .description('end a token at once')
    .action(async (name: string) => {
      const api = await ApiClient.fromEnvironment();
      await api.call('DELETE', `/tokens/${encodeURIComponent(name)}`);
    });
}
