import { relative, resolve } from 'node:path/posix';
import { Refusal } from '../../platform/errors.ts';
import { isInside } from '../metadata/places.ts';
import { folderPath } from './names.ts';

export interface FolderMove {
  from: string;
  to: string;
}

/** Normalises both folders, and refuses to move the top folder, or a folder into itself. */
export function checkedMove(asked: FolderMove): FolderMove {
  const [from, to] = [folderPath(asked.from), folderPath(asked.to)];
  if (from === '/') throw new Refusal('invalid', 'The top folder cannot be moved.');
  if (isInside([from], to)) throw new Refusal('invalid', `${from} cannot be moved into itself.`);
  return { from, to };
}

/** Like `isInside` for one folder, which may be the top one. */
export function contains(folder: string, path: string): boolean {
  return folder === '/' || isInside([folder], path);
}

/** Where a path is after the move. */
export function movedPath({ from, to }: FolderMove, path: string): string {
  return contains(from, path) ? resolve(to, relative(from, path)) : path;
}

export function reverseOf({ from, to }: FolderMove): FolderMove {
  return { from: to, to: from };
}
