import { hash } from 'node:crypto';

/** No asset can be filed here, because no folder's name begins with an underscore. */
const FOLDER = '/_galleries/';

/** What every file system takes as a name, and no URL has to escape. Windows reserves its devices' names. */
const PLAIN = /^(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z\d][\w.-]*$/i;

export function manifestPathOf(key: string): string {
  return `${FOLDER}${PLAIN.test(key) ? key : `_${hash('sha256', key)}`}.json`;
}

export function isManifestPath(path: string): boolean {
  return path.startsWith(FOLDER);
}

/** The ids of the assets in a manifest's text. Someone else's file has none. */
export function assetsNamedIn(text = ''): string[] {
  if (!text.startsWith('{\n  "key": ')) return [];
  return [...text.matchAll(/^ {6}"id": "([\da-f-]{36})",$/gm)].map(([, id = '']) => id);
}

/** The key in a manifest's text, if it is one that needs no escapes. */
export function keyNamedIn(text = ''): string | undefined {
  return /^\{\n {2}"key": "([^"\\]+)",/.exec(text)?.[1];
}
