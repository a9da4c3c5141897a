import { readDate } from './dates.ts';
import { textsOf, type Json } from './metadata.ts';

// Each number and date has a position of 16 hexadecimal digits, and positions sort as the values do.
// Search and conditions both compare positions, so a range means the same to them.

export const DIGITS = 16;
const HIGHEST = 16n ** BigInt(DIGITS) - 1n;

const NUMBER = /^[-+]?(\d{1,20}(\.\d+)?|\.\d+)$/;
const ISO_DATE =
  /^(\d{4})(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01])(?:[T ](\d\d):(\d\d)(?::(\d\d))?[\d.:+Z-]*)?)?)?$/;
const OTHER_DATE =
  /^(\d{1,4}[./-]\w{1,3}[./-]\d{2,4}|(\d\d? )?[a-z]{3,9} (\d\d?, )?\d{4})\b.{0,15}$/i;

export type Kind = 'number' | 'date';

/** The first and the last position that a value covers. A day, for example, covers many. */
type Span = [first: bigint, last: bigint];

function numberSpan(text: string): Span | undefined {
  if (!NUMBER.test(text)) return undefined;
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(Number(text) || 0);
  const bits = bytes.readBigUInt64BE();
  const position = Number(text) < 0 ? HIGHEST - bits : bits + (HIGHEST + 1n) / 2n;
  return [position, position];
}

/** A value as a number, if it is one or is written as one. Of a list, the first counts. */
export function numberIn(value: Json | undefined): number | undefined {
  if (typeof value === 'number') return value;
  const [text = ''] = textsOf(value);
  return NUMBER.test(text) ? Number(text) : undefined;
}

/** A date in ISO 8601, with the time of day that it was written with. */
export function isoDateOf(text: string): string | undefined {
  const padded = text.replace(/(?<=^\d{4}-(?:\d\d?-)?)\d(?!\d)/g, '0$&');
  if (ISO_DATE.test(padded)) return padded;
  const read = OTHER_DATE.test(text) ? readDate(text, { timeZone: 'UTC' }) : undefined;
  return read && 'date' in read
    ? read.date.toISOString().slice(0, read.hasTime ? 19 : 10)
    : undefined;
}

function dateSpan(text: string): Span | undefined {
  const digits = ISO_DATE.exec(isoDateOf(text) ?? '')
    ?.slice(1)
    .join('');
  if (!digits) return undefined;
  return [BigInt(`0x${digits.padEnd(DIGITS, '0')}`), BigInt(`0x${digits.padEnd(DIGITS, 'f')}`)];
}

const SPANS = { number: numberSpan, date: dateSpan };

/** The positions of one kind from `first` to `last`, both included. */
export interface Interval {
  kind: Kind;
  first: bigint;
  last: bigint;
}

export interface Range {
  /** `2030..2031` has two, since its ends may be numbers or years. `>=lots` has none. */
  intervals: Interval[];
  /** An end that looks like a number or a date, but could be read in several ways or in none. */
  unclear: string | undefined;
}

export function positionOf(text: string): { kind: Kind; position: bigint } | undefined {
  const kind = NUMBER.test(text) ? 'number' : 'date';
  const span = SPANS[kind](text);
  return span && { kind, position: span[0] };
}

/** Reads a range such as `>=4` or `2030-01..2030-03`. Text of another form gives undefined. */
export function readRange(text: string): Range | undefined {
  const [, sign, operand] = /^\s*([<>]=?)\s*(.+)$/.exec(text.replace(/^=([<>])/, '$1=')) ?? [];
  const ends =
    operand === undefined ? text.split('..') : sign?.[0] === '>' ? [operand, ''] : ['', operand];
  const [from = '', to = ''] = ends.map((end) => end.trim());
  if (ends.length !== 2 || from + to === '') return undefined;
  const unclear = [from, to].find(
    (end) => /^[\d.,/:-]+$/.test(end) && !numberSpan(end) && !dateSpan(end),
  );

  const intervals = (['number', 'date'] as const).flatMap((kind) => {
    const [low, high] = [from, to].map((end): Span | undefined =>
      end === '' ? [0n, HIGHEST] : SPANS[kind](end),
    );
    if (!low || !high) return [];
    const first = sign === '>' ? low[1] + 1n : low[0];
    const last = sign === '<' ? high[0] - 1n : high[1];
    return first <= last ? { kind, first, last } : [];
  });
  return { intervals, unclear };
}

export function isInRange(range: string, text: string): boolean {
  const intervals = readRange(range)?.intervals ?? [];
  const value = intervals.length > 0 ? positionOf(text) : undefined;
  return intervals.some(
    ({ kind, first, last }) =>
      kind === value?.kind && first <= value.position && value.position <= last,
  );
}

/** Whether this is a range that cannot tell if the text is inside it, as `>=100` cannot for `$150`. */
export function cannotPlace(range: string, text: string): boolean {
  const intervals = readRange(range)?.intervals ?? [];
  return intervals.length > 0 && intervals.every(({ kind }) => kind !== positionOf(text)?.kind);
}
