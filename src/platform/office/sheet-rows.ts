import { areaOf, MAX_ROWS, sweep, type Area } from './areas.ts';
import { CellText, inFull, type ShowNumber } from './cell-values.ts';
import { hyperlinkTarget, type Place } from './hyperlink-formula.ts';
import type { OfficePackage } from './office-package.ts';

export interface SheetRow {
  /** The row's number, as Excel shows it. */
  line: number;
  /** Trimmed. A merged cell's value is in the first column of each of its rows. */
  cells: string[];
  /** The targets of links, by column. */
  links: Map<number, string>;
  /** The merged cells that cross this row. */
  merges: Area[];
}

/** What a sheet's part stores after its rows, although it is needed to read them. */
export interface SheetLayout {
  merges: Area[];
  links: (Area & { target: string })[];
}

/** What the cells of all sheets refer to. */
export interface SharedValues {
  strings: string[];
  styles: ShowNumber[];
}

export async function layoutOf(workbook: OfficePackage, part: string): Promise<SheetLayout> {
  const targets = await workbook.relationshipsOf(part, 'hyperlink');
  const layout: SheetLayout = { merges: [], links: [] };
  await workbook.parse(part, {
    open(name, { ref, id = '' }) {
      const area = name === 'mergeCell' || name === 'hyperlink' ? areaOf(ref) : undefined;
      const target = targets.get(id);
      if (area && name === 'mergeCell') layout.merges.push(area);
      else if (area && target) layout.links.push({ ...area, target });
    },
  });
  return layout;
}

/** Streams the rows that have a value of their own. */
export async function* rowsOf(
  workbook: OfficePackage,
  part: string,
  layout: SheetLayout,
  shared: SharedValues,
): AsyncGenerator<SheetRow> {
  const [mergesAt, linksAt] = [sweep(layout.merges), sweep(layout.links)];
  const firstRows = new WeakMap<Area, SheetRow>();
  for await (const stored of storedRows(workbook, part, shared)) {
    const row = { ...stored, merges: mergesAt(stored.line) };
    const { line, cells, links, merges } = row;
    for (const { left, right, target } of linksAt(line)) {
      for (let at = left; at <= right && at < cells.length; at++) links.set(at, target);
    }
    // LibreOffice keeps what a merged cell covers, although nobody sees it.
    for (const { top, left, right } of merges)
      cells.fill('', top === line ? left + 1 : left, right + 1);
    if (!cells.some(Boolean)) continue;

    for (const merge of merges) {
      if (merge.top === line) firstRows.set(merge, row);
      const first = firstRows.get(merge);
      const link = first?.links.get(merge.left);
      cells[merge.left] = first?.cells[merge.left] ?? '';
      if (link) links.set(merge.left, link);
    }
    yield { ...row, cells: Array.from(cells, (cell: string | undefined) => cell ?? '') };
  }
}

type StoredRow = Omit<SheetRow, 'merges'>;

interface StoredCell {
  column: number;
  type: string;
  style: number;
  value: string;
  formula?: Formula;
}

type Formula = Place & { text: string };

async function* storedRows(
  workbook: OfficePackage,
  part: string,
  shared: SharedValues,
): AsyncGenerator<StoredRow> {
  const value = new CellText();
  const sharedFormulas = new Map<string, Formula>();
  const rows: StoredRow[] = [];
  let line = 0;
  let cells: StoredCell[] = [];
  let openFormula: Formula | undefined;

  const chunks = workbook.scan(part, {
    open(name, { r, t: type = 'n', s: style = '0', si }) {
      value.open(name);
      const cell = cells.at(-1);
      if (name === 'row') {
        [line, cells] = [Math.max(line + 1, Math.min(Number(r) || 0, MAX_ROWS)), []];
      } else if (name === 'c') {
        const column = areaOf(r)?.left ?? (cell ? cell.column + 1 : 0);
        cells.push({ column, type, style: Number(style), value: '' });
      } else if (name === 'f' && cell) {
        openFormula = { row: line, column: cell.column, text: '' };
        if (si !== undefined && !sharedFormulas.has(si)) sharedFormulas.set(si, openFormula);
        cell.formula = si === undefined ? openFormula : sharedFormulas.get(si);
      }
    },
    text(text) {
      if (openFormula) openFormula.text += text;
      else value.add(text);
    },
    close(name) {
      value.close(name);
      openFormula = undefined;
      const cell = cells.at(-1);
      if (name === 'c' && cell) cell.value = value.take();
      if (name === 'row') rows.push(shownRow(line, cells.splice(0), shared));
    },
  });
  try {
    while (!(await chunks.next()).done) yield* rows.splice(0);
  } finally {
    await chunks.return();
  }
}

function shownRow(line: number, stored: StoredCell[], shared: SharedValues): StoredRow {
  const row: StoredRow = { line, cells: [], links: new Map() };
  // A formula sees a number without its format.
  const unformatted: string[] = [];
  for (const cell of stored.filter(({ value }) => value !== '')) {
    const text = shown(cell, shared);
    row.cells[cell.column] = text.trim();
    unformatted[cell.column] = cell.type === 'n' ? cell.value : text;
  }
  for (const { column, type, value, formula } of stored) {
    if (!formula) continue;
    const target = hyperlinkTarget(formula.text, formula, column, unformatted);
    if (target) row.links.set(column, target);
    // A script can save a formula without its result, which is then unknown rather than blank.
    if (value === '' && type !== 'str') row.cells[column] = target ?? '#N/A';
  }
  return row;
}

function shown({ type, style, value }: StoredCell, { strings, styles }: SharedValues): string {
  if (type === 's') return strings[Number(value)] ?? '';
  if (type === 'b') return value === '1' ? 'TRUE' : 'FALSE';
  return type === 'n' ? (styles[style] ?? inFull)(Number(value)) : value;
}
