/** What a change is made to. `assets` also stands for imports and jobs, which can change any asset. */
export type Subject =
  'assets' | 'accounts' | 'collections' | 'shares' | 'events' | 'queue' | 'nothing';

/** For each subject, the queries whose answers it can change, by their keys joined with spaces. */
const AFFECTED: Record<Subject, (key: string) => boolean> = {
  // This lists what stays as it is, so that a new query is reloaded unless someone decides otherwise.
  assets: (key) =>
    !/^\/(auth|health|api\/(users|tokens|tagging|processing|taxonomy|closure|openapi|events))/.test(
      key,
    ),
  // A person can change their own role, or end their own session.
  accounts: (key) => /^\/(auth|api\/(users|tokens))/.test(key),
  collections: (key) => /^\/api\/(collections|shares)|[?&]collection=|\/audit\b/.test(key),
  shares: (key) => /^\/api\/shares|\/audit\b/.test(key),
  events: (key) => key.startsWith('/api/events'),
  queue: (key) => /^\/(health|api\/(queue|processing))/.test(key),
  nothing: () => false,
};

export function isAffected(subject: Subject, queryKey: readonly unknown[]): boolean {
  return AFFECTED[subject](queryKey.join(' '));
}
