import type { Evidence, Ledger } from './record.ts';

type Check = (ledger: Ledger, evidence: Evidence) => string[];

const AT_REST = ['awaiting_approval', 'approved', 'rejected', 'held'];
const STATUS_AFTER = { withdrawn: 'awaiting_approval', held: 'held' };
const READ_METADATA = ['check', 'cutout', 'mapTaxonomy'];
const ONCE_ONLY = ['fetch', 'move', 'enrich', 'tag', ...READ_METADATA];
const VERDICTS = { approve: 'approved', reject: 'rejected' };

const repeatsIn = (values: string[]): string[] =>
  values.filter((value, index) => values.indexOf(value) !== index);

/** Each gives what breaks its promise. */
export const CHECKS = {
  lost: ({ accepted }, { assets }) =>
    Object.entries(accepted)
      .filter(
        ([key, { assetId }]) =>
          !assets.some((it) => it.externalId === key && it.id === (assetId ?? it.id)),
      )
      .map(([key]) => key),

  stuck: (_, { assets }) =>
    assets
      .filter(({ status }) => !AT_REST.includes(status))
      .map(({ id, status }) => `${id} is ${status}`),

  doubled: (_, { assets }) => [
    ...repeatsIn(assets.map(({ originalHash }) => originalHash)),
    ...assets.filter(({ version }) => version !== 1).map(({ id }) => id),
  ],

  altered: ({ accepted }, { assets }) =>
    assets.filter((it) => accepted[it.externalId]?.sha256 !== it.originalHash).map(({ id }) => id),

  repeatedStep: ({ finished, mistaken }, { assets, completed }) =>
    assets.flatMap(({ id, steps }) => {
      // New metadata is meant to run again the steps that read it.
      const once = ONCE_ONLY.filter(
        (name) => !(mistaken.includes(id) && READ_METADATA.includes(name)),
      );
      const redone = steps
        .filter(({ name, finishedAt }) => (finished[id]?.[name] ?? finishedAt) !== finishedAt)
        .map(({ name }) => name);
      return [...redone, ...repeatsIn(completed[id] ?? [])]
        .filter((name) => once.includes(name))
        .map((name) => `${id} ${name}`);
    }),

  lostStepResult: (_, { assets }) =>
    assets.filter(({ metadata }) => !metadata.byModule || !metadata.byService).map(({ id }) => id),

  lostDecision: ({ decisions, takedowns }, { assets }) =>
    decisions
      .filter(
        ({ assetId, decision }) =>
          !takedowns[assetId] &&
          assets.find(({ id }) => id === assetId)?.status !== VERDICTS[decision],
      )
      .map(({ assetId }) => assetId),

  lostTakedown: ({ takedowns }, { assets }) =>
    Object.entries(takedowns)
      .filter(([id, kind]) => assets.find((it) => it.id === id)?.status !== STATUS_AFTER[kind])
      .map(([id]) => id),

  /** An asset that a mistaken import created, or that still has the title that it gave. */
  notUndone: (_, { assets }) =>
    assets
      .filter(({ metadata }) => String(metadata.title).startsWith('Mistake'))
      .map(({ id }) => id),

  /** A held or withdrawn asset whose bytes are on any target, at any path. */
  stillOut: ({ takedowns }, { assets, published }) => {
    const out = new Set(published.flatMap((files) => Object.values(files)));
    return assets
      .filter((it) => takedowns[it.id] && out.has(it.originalHash))
      .map(({ id }) => `${id} is ${takedowns[id]}`);
  },

  unaskedApproval: ({ approvalsAsked }, { assets }) =>
    assets
      .filter(({ id, status }) => status === 'approved' && !approvalsAsked.includes(id))
      .map(({ id }) => id),

  /** Whatever was out for a while, before its approval or with none. */
  leaked: ({ approvalsAsked, firstSeen, takedowns }, { assets, received }) =>
    assets
      .filter(({ id, path, status }) => {
        const wasOut = received.some((it) => it.subject === id && it.type === 'asset.published');
        if (!wasOut && !(path in firstSeen)) return false;
        return (
          (status !== 'approved' && !takedowns[id]) ||
          !approvalsAsked.slice(0, firstSeen[path]).includes(id)
        );
      })
      .map(({ id }) => id),

  /** Whatever is on the target and is not an approved original, whole. */
  wronglyPublished: (_, { assets, published }) =>
    published
      .flatMap((files) => Object.entries(files))
      .filter(
        ([path, hash]) =>
          !assets.some(
            (it) => it.status === 'approved' && it.path === path && it.originalHash === hash,
          ),
      )
      .map(([path]) => path),

  unpublished: (_, { assets, published }) =>
    assets
      .filter(
        ({ status, path }) => status === 'approved' && !published.every((files) => files[path]),
      )
      .map(({ id }) => id),

  missingEvent: (_, { assets, received, journalIds }) => [
    ...journalIds.filter((id) => !received.some((event) => event.id === id)),
    ...assets.flatMap(({ id, status }) =>
      ['received', status, ...(status === 'approved' ? ['published'] : [])]
        .filter(
          (name) =>
            !received.some(({ subject, type }) => subject === id && type === `asset.${name}`),
        )
        .map((name) => `${id} ${name}`),
    ),
  ],

  lostFile: (_, { assets, stored }) => {
    const kept = new Set(Object.values(stored));
    return assets
      .filter((it) => ![it.originalHash, ...it.renditionHashes].every((hash) => kept.has(hash)))
      .map(({ id }) => id);
  },

  orphanedFile: (_, { assets, stored }) => {
    const unmatched = new Set(assets.flatMap((it) => [it.originalHash, ...it.renditionHashes]));
    // `store-id` ties storage to its catalog.
    return Object.keys(stored).filter(
      (key) => !key.endsWith('/store-id') && !unmatched.delete(stored[key] ?? ''),
    );
  },
} satisfies Record<string, Check>;

export type Kind = keyof typeof CHECKS;

export function findings(ledger: Ledger, evidence: Evidence): string[] {
  return Object.entries(CHECKS).flatMap(([kind, check]) =>
    check(ledger, evidence).map((what) => `${kind}: ${what}`),
  );
}
