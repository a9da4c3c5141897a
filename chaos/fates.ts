/** What approvers do with an asset. Each fate falls to an equal share of the assets. */
const FATES = [
  'approved',
  'withdrawn',
  'rejected',
  'contested',
  'held',
  'approved in stages',
  'left at a stage',
  'left',
] as const;
export type Fate = (typeof FATES)[number];

export const NOBODY_DECIDES = FATES.indexOf('left');

export function numberOf(externalId: string): number {
  return Number(externalId.split('-')[1]);
}

export function fateOf(externalId: string): Fate {
  return FATES[numberOf(externalId) % FATES.length] ?? 'left';
}

export function hasStages(externalId: string): boolean {
  return fateOf(externalId).includes('stage');
}
