import type { Timestamp } from '../tables.ts';

export interface HoldTables {
  holds: {
    id: string;
    /** The asset that it was placed on. */
    assetId: string;
    reason: string;
    placedBy: string;
    /** The groups that the person had. Their members may lift it. */
    groups: string[];
    placedAt: Timestamp;
  };
  /** The files that a hold covers. Any asset that has or gets one of them is held too. */
  heldBytes: { sha256: string; holdId: string };
  /** The copies without a GPS position that have been made of originals. They outlive a purge. */
  publicCopies: { sha256: string; original: string };
  /** Files whose approval was withdrawn, and not given again. They outlive a purge too. */
  withdrawnFiles: {
    sha256: string;
    assetId: string;
    withdrawnBy: string;
    comment: string | null;
    withdrawnAt: Timestamp;
  };
  heldAssets: { assetId: string; holdId: string };
}
