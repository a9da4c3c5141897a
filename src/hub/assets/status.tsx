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

/** Where the newest revision stands, if that is anywhere but live. */
function progressOf({ status, incoming, proposal }: Asset): string | undefined {
  if (status === 'held' || status === 'retired') return undefined;
  if (status === 'processing' || incoming?.status === 'processing') return 'processing';
  if (status !== 'approved' && status !== 'expired')
    return `change ${STATUSES[status].label.toLowerCase()}`;
  if (!proposal) return undefined;
  return proposal.isRejected ? 'change rejected' : 'change pending';
}

function badgeOf(asset: Asset): Badge {
  const { availability, status, incoming } = asset;
  if (availability === 'unapproved')
    return incoming?.status === 'processing' ? STATUSES.processing : STATUSES[status];
  const badge = AVAILABILITIES[availability];
  const progress = progressOf(asset);
  return progress ? { ...badge, label: `${badge.label}, ${progress}` } : badge;
}

/** With `isQuiet`, an asset that is simply approved has no badge. */
export function Status({ asset, isQuiet }: { asset: Asset; isQuiet?: boolean }): ReactNode {
  const badge = badgeOf(asset);
  if (isQuiet && badge === STATUSES.approved) return null;
  return <span className={`badge ${badge.tone}`}>{badge.label}</span>;
}
