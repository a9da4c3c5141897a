export const SEPARATOR = ' > ';

export function shownPath(path: string): string {
  return path.replaceAll(SEPARATOR, ' › ');
}

export function nameOf(path: string): string {
  return path.split(SEPARATOR).at(-1) ?? path;
}

export function parentOf(path: string): string {
  return path.split(SEPARATOR).slice(0, -1).join(SEPARATOR);
}

function folded(text: string): string {
  return text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();
}

/** The paths that have all the typed words. Those whose own name has them come first. */
export function pathsMatching(paths: string[], typed: string): string[] {
  const words = folded(typed).split(/[\s>›]+/);
  const hasWords = (text: string): boolean => words.every((word) => text.includes(word));
  const found = paths.filter((path) => hasWords(folded(path)));
  const named = found.filter((path) => hasWords(folded(nameOf(path))));
  return [...new Set([...named, ...found])];
}
