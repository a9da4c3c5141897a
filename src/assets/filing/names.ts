import { unescape } from 'node:querystring';
import mime from 'mime-types';
import { foldCase } from '../../processing/rules/fold-case.ts';
import { fileStem, fingerprint, folderSegment } from '../../processing/rules/segment.ts';

/** With the longest file name, this leaves a publish target 300 of the 1,024 bytes of an S3 key. */
const MAX_FOLDER_PATH_BYTES = 500;

const SHORT_ID_LENGTH = 6;
const EXTENSION = /^(tar\.)?[a-z0-9][a-z0-9_-]{0,15}$/;

/**
 * Paths must be unique by this key, since macOS and Windows treat such spellings as the same file.
 */
export function pathKey(path: string): string {
  return foldCase(path);
}

/** Normalises a folder that a person typed, such as `Northwater/Spring Sale/`. The root is `/`. */
export function folderPath(text: string): string {
  return folderFromLevels(text.split(/[/\\]/).filter((level) => level.trim() !== ''));
}

/** Builds a folder path with one segment for each level, whatever characters the levels contain. */
export function folderFromLevels(levels: string[]): string {
  const path = `/${levels.map(folderSegment).join('/')}`;
  if (Buffer.byteLength(path) <= MAX_FOLDER_PATH_BYTES) return path;

  // The levels that do not fit share one last segment.
  const last = fingerprint(path);
  const start = Buffer.from(path).toString('utf8', 0, MAX_FOLDER_PATH_BYTES - last.length);
  return start.slice(0, start.lastIndexOf('/') + 1) + last;
}

/**
 * The paths to try for an asset, in order. The last cannot collide, since no name produces `--`.
 * `extensions` are those that fit the detected type, the preferred one first.
 */
export function candidatePaths(
  folder: string,
  name: string,
  extensions: string[],
  assetId: string,
): string[] {
  const { stem, extension } = splitName(name.trim(), extensions);
  const start = `${folderPath(folder).replace(/\/$/, '')}/${fileStem(stem)}`;
  // Use the end of the id: a UUIDv7 starts with a timestamp, which the assets of a batch share.
  const suffixes = ['', `-${assetId.slice(-SHORT_ID_LENGTH)}`, `--${assetId}`];
  return suffixes.map((suffix) => `${start}${suffix}.${extension}`);
}

function splitName(name: string, extensions: string[]): { stem: string; extension: string } {
  const own = /\.([^.]+)$/.exec(name)?.[1]?.toLowerCase() ?? '';
  const without = (extension: string): string => name.slice(0, -extension.length - 1);
  const offered = extensions.length > 0 ? extensions : [own];
  const fitting = offered.map((item) => item.toLowerCase()).filter((item) => EXTENSION.test(item));

  const kept = fitting.find((extension) => name.toLowerCase().endsWith(`.${extension}`));
  if (kept) return { stem: without(kept), extension: kept };

  // Another type's extension is replaced, but the end of `Report v1.2` is part of the name.
  return { stem: mime.lookup(own) ? without(own) : name, extension: fitting[0] ?? 'bin' };
}

/** What a downloaded rendition is called: `Red Kayak-shop.jpg` for `Red Kayak.tif`. */
export function renditionFileName(
  assetName: string,
  { name, type }: { name: string; type: string },
): string {
  return `${assetName.replace(/\.\w{1,5}$/, '')}-${name}.${mime.extension(type) || 'bin'}`;
}

export function nameInUrl(url: string | undefined): string {
  const last = url && new URL(url).pathname.split('/').findLast((segment) => segment !== '');
  return (
    unescape(last ?? '')
      .replace(/\p{Cc}/gu, '')
      .slice(-255) || 'untitled'
  );
}
