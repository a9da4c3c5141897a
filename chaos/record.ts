// All that the checker knows. Nothing here, in it, or in what gathers this comes from the product.

/** What clients were told during the run. */
export interface Ledger {
  /** By external id. A feed's records have no asset id, as only the import was acknowledged. */
  accepted: Record<string, { sha256: string; assetId?: string }>;
  decisions: { assetId: string; decision: 'approve' | 'reject' }[];
  /** The assets that anyone asked to approve, answered or not, in order. */
  approvalsAsked: string[];
  /** The approved assets that were then taken down, by id. */
  takedowns: Record<string, 'withdrawn' | 'held'>;
  /** The assets that a mistaken import changed before it was undone, by id. */
  mistaken: string[];
  /** By each path ever seen on the target: how many approvals had been asked for by then. */
  firstSeen: Record<string, number>;
  /** When a step had finished, as first seen, by asset id and step. */
  finished: Record<string, Record<string, string>>;
}

export interface ApiAsset {
  id: string;
  externalId: string;
  status: string;
  stage: string | null;
  version: number;
  path: string;
  metadata: Record<string, unknown>;
  steps: { name: string; state: string; attempts: number; finishedAt: string | null }[];
  renditions: { name: string }[];
}

/** What is there afterwards. Every hash is of bytes that were read. */
export interface Evidence {
  assets: (ApiAsset & { originalHash: string; renditionHashes: string[] })[];
  /** Hashes by key. */
  stored: Record<string, string>;
  /** For each target, hashes by path. */
  published: Record<string, string>[];
  received: { id: string; type: string; subject: string }[];
  journalIds: string[];
  /** The activities that completed in any of an asset's workflows, by asset id. */
  completed: Record<string, string[]>;
}
