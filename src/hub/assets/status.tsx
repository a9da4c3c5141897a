import type { ReactNode } from 'react';
import type { Asset } from './asset.ts';

interface Badge {
  label: string;
  tone: string;
}

export const STATUSES: Record<Asset['status'], Badge> = {
  approved: { label: 'Approved', tone: 'good' },
  awaiting_approval: { label: 'In review', tone: 'warn' },
  processing: { label: 'Processing', tone: 'info' },
  rejected: { label: 'Rejected', tone: 'bad' },
  failed: { label: 'Failed', tone: 'bad' },
  cancelled: { label: 'Cancelled', tone: '' },
  retired: { label: 'Retired', tone: '' },
  held: { label: 'On hold', tone: 'bad' },
  expired: { label: 'Expired', tone: '' },
};

const AVAILABILITIES: Record<Exclude<Asset['availability'], 'unapproved'>, Badge> = {
  deleted: { label: 'Deleted', tone: '' },
  held: STATUSES.held,
  retired: STATUSES.retired,
  expired: STATUSES.expired,
  embargoed: { label: 'Embargoed', tone: 'info' },
  public: STATUSES.approved,
};

const CHANGES: Record<NonNullable<Asset['progress']>, string> = {
  processing: 'processing',
  awaiting_approval: 'change in review',
  rejected: 'change rejected',
  failed: 'change failed',
  cancelled: 'change cancelled',
};

function badgeOf({ availability, progress, status }: Asset): Badge {
  if (availability === 'unapproved') return STATUSES[progress ?? status];
  const badge = AVAILABILITIES[availability];
  return progress ? { ...badge, label: `${badge.label}, ${CHANGES[progress]}` } : badge;
}

/** With `isQuiet`, an asset that is simply approved has no badge. */
export function Status({ asset, isQuiet }: { asset: Asset; isQuiet?: boolean }): ReactNode {
  const badge = badgeOf(asset);
  if (isQuiet && badge === STATUSES.approved) return null;
  return <span className={`badge ${badge.tone}`}>{badge.label}</span>;
}
