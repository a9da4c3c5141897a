import { UNMEASURED } from '../checks/config.ts';
import { feedOf } from '../../storage/catalog/feed-of.ts';
import type { Snapshot, Version } from '../../storage/catalog/tables.ts';
import type { AssetState } from '../records/state.ts';
import type { AssetView } from './asset-schema.ts';
import type { RevisionView } from './full-view.ts';

/**
 * The view of an asset for a caller who sees only what was approved. It has no newer changes and no
 * processing history.
 */
export function releasedView(
  { asset, liveRenditions }: AssetState,
  snapshot: Snapshot,
  version: Version,
): RevisionView {
  const revision = asset.liveRevision ?? 0;
  const { type, bytes, sha256, width, height } = version;
  const { name, path, metadata, terms, tags, takenAt } = snapshot;
  return {
    id: asset.id,
    version: snapshot.version,
    revision,
    externalId: asset.externalId,
    feed: feedOf(asset),
    name,
    path,
    status: 'approved',
    type,
    bytes,
    sha256,
    width,
    height,
    metadata,
    terms,
    tags,
    renditions: liveRenditions,
    live: {
      revision,
      version: snapshot.version,
      path,
      embargoUntil: snapshot.embargoUntil,
      isReleased: true,
    },
    review: version.review,
    createdAt: asset.createdAt,
    updatedAt: takenAt,
    ...WITHHELD,
  };
}

const WITHHELD = {
  batchId: '',
  workflowId: '',
  workflowUrl: null,
  uploadedBy: null,
  error: null,
  warnings: [],
  duplicateOf: null,
  nearDuplicateOf: null,
  taggedBy: null,
  quality: UNMEASURED,
  failedChecks: [],
  unmappedTags: [],
  steps: [],
  approvalsNeeded: null,
  stage: null,
  stages: [],
  withdrawal: null,
  holds: [],
  decisions: [],
  incoming: null,
  deletedAt: null,
} satisfies Partial<AssetView>;
