import type { KnownRecord, RecordHashes } from './known.ts';
import type { Merged } from './merge.ts';

export type Verdict =
  | { count: 'created' | 'replaced' | 'updated' }
  | { count: 'obsolete'; retires: boolean }
  /**
   * `refreshes` means that only the raw record's hash differs, and the new hash should be stored.
   */
  | { count: 'unchanged'; refreshes?: boolean; because?: string }
  | { count: 'rejected'; reason: string };

export function isChange({ count }: Verdict): boolean {
  return count === 'created' || count === 'replaced' || count === 'updated';
}

export function isInPlace({ state }: KnownRecord): boolean {
  return state !== 'gone' && state !== 'retired';
}

export function isOlder({ modifiedAt }: RecordHashes, known: KnownRecord): boolean {
  return Boolean(modifiedAt && known.modifiedAt && modifiedAt < known.modifiedAt);
}

/** Decides what a record changes, given the catalog's asset with the same key, if there is one. */
export function classify(record: Merged, known: KnownRecord | undefined): Verdict {
  const { hashes } = record;
  if (known && isOlder(hashes, known))
    return { count: 'unchanged', because: 'older than what the catalog has' };
  if (record.isWaiting) return { count: 'unchanged', because: 'empty or still arriving' };
  if (record.isObsolete)
    return { count: 'obsolete', retires: known !== undefined && isInPlace(known) };
  if (known?.state === 'gone')
    return { count: 'unchanged', because: 'deleted or purged by a person' };
  if (record.fault) return { count: 'rejected', reason: record.fault };
  if (!record.url) return { count: 'rejected', reason: 'it has no URL or file' };

  if (!known || known.state === 'created') return { count: 'created' };
  if (known.state === 'replaced' || hashes.contentRevision !== known.contentRevision)
    return { count: 'replaced' };
  if (known.state !== 'present' || hashes.metadataHash !== known.metadataHash)
    return { count: 'updated' };
  return { count: 'unchanged', refreshes: hashes.rawRecordHash !== known.rawRecordHash };
}
