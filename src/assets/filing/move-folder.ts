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
