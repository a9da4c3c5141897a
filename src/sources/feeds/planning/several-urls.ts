import { withoutSignature } from '../../../processing/fetching/locations.ts';
import { hashOfText } from './record-hash.ts';

// A record with several URLs stands for several assets. One of them has the record's key, and each
// of the others has that key with a suffix that is made from its URL.

const SUFFIX = /#url-[0-9a-z]{10}$/;

export const MOST_URLS = 1000;

const BETWEEN_URLS = /(?<![\s,;|])[\s,;|]+(?=https?:\/\/|$)/i;
const BETWEEN_PATHS = /[|\r\n]|(?<=\.\w{3,4})[,;]/;

/** The URLs in a cell. A separator that no new address follows is part of its URL. */
export function splitUrls(cell: string): string[] {
  if (!/[\s,;|]/.test(cell)) return [cell];
  const pieces = cell.split(/^[\s,;|]*https?:/i.test(cell) ? BETWEEN_URLS : BETWEEN_PATHS);
  return pieces.map((piece) => piece.replace(/^[\s,;|]+/, '').trim()).filter(Boolean);
}

export function recordKeyOf(assetKey: string): string {
  return assetKey.replace(SUFFIX, '');
}

export function suffixedKey(recordKey: string, identity = ''): string {
  return `${recordKey}#url-${hashOfText(identity).toString(36).padStart(10, '0')}`;
}

export function pathOf(url: string): string {
  return url.replace(/\?.*/s, '');
}

/** What tells each URL from the others: its path, and its query only where paths are the same. */
export function identitiesOf(urls: string[]): string[] {
  const paths = urls.map(pathOf);
  const unsigned = urls.map(withoutSignature);
  return urls.map((url, at) => [paths, unsigned].find((all) => isUnique(all, at))?.[at] ?? url);
}

export function isUnique(values: unknown[], at: number): boolean {
  return values.indexOf(values[at]) === values.lastIndexOf(values[at]);
}
