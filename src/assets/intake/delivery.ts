import type { Metadata } from '../../platform/metadata.ts';
import type { StagedBlob } from '../../storage/blobs/blobs.ts';

/** One file as it is handed over: its bytes, or a URL to fetch them from. */
export type Delivery = {
  /** Either id identifies the existing asset that this delivery updates, if there is one. */
  assetId?: string;
  externalId?: string;
  /** For a known asset, a missing name or metadata means "as before". */
  name?: string;
  metadata?: Metadata;
  blob?: StagedBlob;
  sidecar?: StagedBlob;
  url?: string;
  sidecarUrl?: string;
  folder?: string;
} & ({ blob: StagedBlob } | { url: string });

export interface Sender {
  /** The namespace of the external ids: a feed's name, or empty for both uploads and webhooks. */
  space: string;
  batchId: string;
  receivedBy: string;
  priority: number;
}
