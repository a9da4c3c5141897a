export const [MAX_ROWS, MAX_COLUMNS] = [2 ** 20, 2 ** 14];

/** A rectangle of cells. Rows count from 1, and columns from 0. */
export interface Area {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

/** Reads a reference such as `AB12` or `A1:C3`. */
export function areaOf(reference = ''): Area | undefined {
  const [, left, top, right = left, bottom = top] =
    /^([A-Z]+)(\d+)(?::([A-Z]+)(\d+))?$/.exec(reference) ?? [];
  if (!left || !right) return undefined;
  return { top: Number(top), bottom: Number(bottom), left: columnOf(left), right: columnOf(right) };
}

export function columnOf(letters: string): number {
  const number = [...letters].reduce((sum, letter) => sum * 26 + parseInt(letter, 36) - 9, 0);
  return Math.min(number, MAX_COLUMNS) - 1;
}

/** Returns a function that gives the areas that cross a row. Rows must be asked for in order. */
export function sweep<Each extends Area>(areas: readonly Each[]): (row: number) => Each[] {
  const waiting = areas.toSorted((one, other) => other.top - one.top);
  let crossing: Each[] = [];
  return (row) => {
    const reached = waiting.splice(waiting.findLastIndex(({ top }) => top > row) + 1);
    return (crossing = [...crossing, ...reached].filter(({ bottom }) => bottom >= row));
  };
}
