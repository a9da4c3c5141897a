import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { fieldValue, type Json, type Metadata } from '../../platform/metadata.ts';
import type { Snapshot } from '../../storage/catalog/tables.ts';
import { merge, metadataOf, tagsOf } from '../metadata/layers.ts';
import type { VersionRecord } from '../records/records.ts';

export const changeSchema = z.object({ field: z.string(), from: z.unknown(), to: z.unknown() });
export type Change = { field: string; from: Json; to: Json };

/** Millrace rewrites these whenever it processes an asset. */
const BOOKKEEPING = { processedAt: null, processingVersion: null };

/** The fields whose values differ. A field that one side lacks is null there. */
export function changesBetween(before: Metadata, after: Metadata): Change[] {
  return Object.keys(merge([before, after, BOOKKEEPING]))
    .map((field) => ({
      field,
      from: fieldValue(before, field) ?? null,
      to: fieldValue(after, field) ?? null,
    }))
    .filter(({ from, to }) => !isDeepStrictEqual(from, to));
}

/** What an approver reviews besides the file: its metadata and its tags. Where it is filed is not part of it. */
export function reviewedContentOf(record: Omit<VersionRecord, 'steps'>): Metadata {
  return withTags(metadataOf(record), tagsOf(record));
}

function withTags(metadata: Metadata, tags: { label: string }[]): Metadata {
  return tags.length > 0 ? { ...metadata, tags: tags.map(({ label }) => label).sort() } : metadata;
}

/** How a version differs from the live snapshot. Both lists are empty if nothing is live. */
export function changesFromLive(
  live: Snapshot | undefined,
  record: VersionRecord,
): { content: Change[]; filing: Change[] } {
  if (!live) return { content: [], filing: [] };
  return {
    content: changesBetween(withTags(live.metadata, live.tags), reviewedContentOf(record)),
    filing: changesBetween(
      { path: live.path, terms: live.terms },
      { path: record.asset.path, terms: record.version.terms },
    ),
  };
}
