import type { ImportView } from './describe-import.ts';

/** The parts of an import's `records` that are not zero, as the command line and the hub name them. */
export function namedCounts({
  counts: { records, retired, created, replaced, ...others },
  mayBeReplaced,
}: Pick<ImportView, 'counts' | 'mayBeReplaced'>): [name: string, count: number][] {
  const parts = {
    created,
    replaced: replaced - mayBeReplaced,
    'may be replaced': mayBeReplaced,
    ...others,
  };
  return Object.entries(parts).filter(([, count]) => count > 0);
}
