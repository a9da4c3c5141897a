import type { Timestamp } from '../../storage/catalog/tables.ts';
import type { AssetState } from '../records/state.ts';
import { availability } from '../release/availability.ts';
import type { GalleryRules } from './config.ts';
import { galleryKeysOf } from './membership.ts';

type Live = Pick<AssetState, 'asset' | 'snapshot'>;

/** The detail of a `snapshot` entry: what the journal's readers cannot learn from the new state. */
export type PublicChange = {
  wasPublic?: boolean;
  /** The galleries that the asset was in, and those that it is in now. */
  galleries?: string[];
};

export function publicChangeBetween(
  before: Live,
  after: Live,
  rules: GalleryRules,
  time: Timestamp,
): PublicChange {
  // An expiry is recorded a moment after it has taken effect.
  const due = before.snapshot?.changesAt;
  const times = due && due <= time ? [new Date(Date.parse(due) - 1).toISOString(), time] : [time];
  const wasPublic = times.some((each) => availability(before, each) === 'public');
  const isPublic = availability(after, time) === 'public';
  const keys = [
    ...(wasPublic ? galleryKeysOf(rules, before.snapshot?.metadata) : []),
    ...(isPublic ? galleryKeysOf(rules, after.snapshot?.metadata) : []),
  ];
  return { wasPublic, galleries: [...new Set(keys)] };
}
