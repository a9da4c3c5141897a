import { readDate } from '../../platform/dates.ts';
import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import type { Timestamp } from '../../storage/catalog/tables.ts';

/** The period during which an approved asset may be released. */
export interface ReleaseWindow {
  embargoUntil: Timestamp | null;
  expiresAt: Timestamp | null;
  /**
   * Why release is blocked entirely. An unreadable date blocks it, since the embargo or expiry that
   * was meant is unknown.
   */
  blockedBy: string | null;
}

export const ALWAYS: ReleaseWindow = { embargoUntil: null, expiresAt: null, blockedBy: null };

/** A bare date means the start of that day. */
export function releaseWindowOf(metadata: Metadata, timeZone: string): ReleaseWindow {
  const window = { ...ALWAYS };
  for (const field of ['embargoUntil', 'expiresAt'] as const) {
    const text = textsOf(fieldValue(metadata, field)).join(' and ');
    if (text === '') continue;
    const read = readDate(text, { timeZone });
    if ('date' in read) window[field] = read.date.toISOString();
    else window.blockedBy = `It cannot be released until ${field} is corrected: ${read.problem}.`;
  }
  return window;
}

/** Returns the intersection of two windows: the later embargo and the earlier expiry. */
export function narrowest(one: ReleaseWindow, other: ReleaseWindow): ReleaseWindow {
  const both = (field: 'embargoUntil' | 'expiresAt'): Timestamp[] =>
    [one[field], other[field]].filter((time) => time !== null).sort();
  return {
    embargoUntil: both('embargoUntil').at(-1) ?? null,
    expiresAt: both('expiresAt').at(0) ?? null,
    blockedBy: one.blockedBy ?? other.blockedBy,
  };
}

export function nextChangeAfter(
  { embargoUntil, expiresAt }: ReleaseWindow,
  time: Timestamp,
): Timestamp | null {
  return [embargoUntil, expiresAt].filter((each) => each !== null && each > time).sort()[0] ?? null;
}
