import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { TokenView } from '../assets/access/credentials.ts';
import type { UserView } from '../assets/access/users.ts';
import { addCommand, report } from './report.ts';

interface Options {
  role?: string;
  folder?: string[];
  group?: string[];
  groups?: boolean;
  allFolders?: boolean;
  followProvider?: boolean;
  readmit?: boolean;
  passwordStdin?: boolean;
}

function userRows(...users: UserView[]): string[][] {
  return users.map(({ name, role, folders, groups, signsInWith }) => [
    name,
    role,
    folders?.join(' ') ?? 'all folders',
    signsInWith ?? 'no password',
    groups.join(', '),
  ]);
}

async function detailsOf({
  role,
  folder,
  allFolders,
  group,
  groups,
  passwordStdin,
  followProvider,
}: Options): Promise<object> {
  const password = passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : undefined;
  return {
    role,
    folders: allFolders ? null : folder,
    groups: groups === false ? [] : group,
    password,
    followsProvider: followProvider,
  };
}

function withDetails(command: Command): Command {
  return command
    .option('--role <role>', 'one of viewer, contributor, approver or admin')
    .option('--folder <paths...>', 'limit the role to these folders')
    .option('--group <names...>', 'the groups to be in, for stages of approval and holds')
    .option('--no-groups', 'be in no group')
    .option('--password-stdin', 'read a password from standard input');
}

export function addUserCommands(program: Command): void {
  const user = addCommand(program, 'user', 'manage accounts');
  const route = (name: string): string => `/users/${encodeURIComponent(name)}`;
  report(
    withDetails(
      addCommand(user, 'add <name>', 'add a user; a viewer unless told otherwise'),
    ).option('--readmit', 'let the removed single sign-on user of this name back in'),
    async (api, name, options: Options) =>
      api.call<UserView>('POST', '/users', {
        json: { name, readmit: options.readmit, ...(await detailsOf(options)) },
      }),
    userRows,
  );
  report(
    withDetails(addCommand(user, 'set <name>', 'change a user'))
      .option('--all-folders', 'lift the limit')
      .option('--follow-provider', 'have single sign-on set their rights again'),
    async (api, name, options: Options) =>
      api.call<UserView>('PATCH', route(name), { json: await detailsOf(options) }),
    userRows,
  );
  report(
    addCommand(user, 'list', 'list users'),
    (api) => api.call<{ items: UserView[] }>('GET', '/users'),
    ({ items }) => userRows(...items),
  );
  report(
    addCommand(user, 'remove <name>', 'remove a user, with their tokens, sessions and share links'),
    (api, name) => api.call('DELETE', route(name)),
    () => [],
  );
  report(
    addCommand(user, 'link [name]', 'make a link that signs a user, or the admin, in once'),
    (api, name) =>
      api.call<{ url: string }>('POST', '/sign-in-links', { json: { name: name || undefined } }),
    ({ url }) => [[url]],
  );

  const token = addCommand(program, 'token', 'manage API tokens');
  report(
    addCommand(
      token,
      'create <user>',
      "make a token with a user's rights; it is shown this once",
    ).option('--label <text>', 'what it is for'),
    (api, name, { label }: { label?: string }) =>
      api.call<{ token: string }>('POST', '/tokens', { json: { name, label } }),
    (created) => [[created.token]],
  );
  report(
    addCommand(token, 'list', 'list tokens'),
    (api) => api.call<{ items: TokenView[] }>('GET', '/tokens'),
    ({ items }) =>
      items.map(({ id, name, label, createdAt, usedAt }) => [
        id,
        name,
        createdAt,
        usedAt ? `used ${usedAt}` : 'never used',
        label ?? '',
      ]),
  );
  report(
    addCommand(token, 'revoke <id-or-user>', "end a token, or all of a user's"),
    (api, id) => api.call('DELETE', `/tokens/${encodeURIComponent(id)}`),
    () => [],
  );
}
