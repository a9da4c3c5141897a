import { format, getFormatDateInfo, isDateFormat } from 'numfmt';
import type { OfficePackage } from './office-package.ts';

/** Shared strings are held in memory, because any cell may refer to any of them. */
const MAX_STRINGS_MEGABYTES = 500;

/** The number formats that a workbook refers to without defining them, by their ids. */
const BUILT_IN_FORMATS: [ids: number[], format: string][] = [
  [[1], '0'],
  [[2], '0.00'],
  [[3], '#,##0'],
  [[4], '#,##0.00'],
  [[9], '0%'],
  [[10], '0.00%'],
  [
    [14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58],
    'yyyy-mm-dd',
  ],
  [[18, 19, 20, 21, 32, 33, 45, 46, 47], 'hh:mm:ss'],
  [[22], 'yyyy-mm-dd hh:mm:ss'],
];

export type ShowNumber = (value: number) => string;

export async function sharedStringsOf(workbook: OfficePackage): Promise<string[]> {
  const part = 'xl/sharedStrings.xml';
  if (workbook.sizeOf(part) > MAX_STRINGS_MEGABYTES * 2 ** 20) {
    throw new Error(`it has more than ${MAX_STRINGS_MEGABYTES} MB of text`);
  }
  const strings: string[] = [];
  const value = new CellText();
  await workbook.parse(part, {
    open: (name) => value.open(name),
    text: (text) => value.add(text),
    close(name) {
      value.close(name);
      if (name === 'si') strings.push(value.take());
    },
  });
  return strings;
}

/** Gathers the text of a cell or a shared string, without the pronunciation guides of Japanese. */
export class CellText {
  #text = '';
  #isOpen = false;
  #isGuide = false;

  open(element: string): void {
    this.#isGuide ||= element === 'rPh';
    this.#isOpen = (element === 't' || element === 'v') && !this.#isGuide;
  }

  add(text: string): void {
    if (this.#isOpen) this.#text += text;
  }

  close(element: string): void {
    this.#isOpen = false;
    if (element === 'rPh') this.#isGuide = false;
  }

  /** Excel writes a character that XML cannot hold as `_x000D_`. */
  take(): string {
    const text = this.#text.replace(/_x([\dA-F]{4})_/g, (_, code: string) =>
      String.fromCharCode(parseInt(code, 16) || 32),
    );
    this.#text = '';
    return text;
  }
}

export async function numberStylesOf(
  workbook: OfficePackage,
  dayShift: number,
): Promise<ShowNumber[]> {
  const formats = new Map(BUILT_IN_FORMATS.flatMap(([ids, code]) => ids.map((id) => [id, code])));
  const styles: ShowNumber[] = [];
  let section = '';
  await workbook.parse('xl/styles.xml', {
    open(name, { numFmtId, formatCode = '' }) {
      if (['numFmts', 'cellStyleXfs', 'cellXfs', 'dxfs'].includes(name)) section = name;
      if (section === 'numFmts' && name === 'numFmt') formats.set(Number(numFmtId), formatCode);
      if (section === 'cellXfs' && name === 'xf')
        styles.push(numberStyle(formats.get(Number(numFmtId)), dayShift));
    },
  });
  return styles;
}

/** Excel keeps 15 digits. It would show a barcode as 4.01E+12, which loses most of them. */
export const inFull: ShowNumber = (value) => String(Number(value.toPrecision(15)));

function numberStyle(code: string | undefined, dayShift: number): ShowNumber {
  if (!code || /^(general|@)$|[0#?.]E[+-][0#?]/i.test(code)) return inFull;
  if (!isDateFormat(code)) return (value) => format(code, value, { throws: false, nbsp: false });
  const { year, month, day } = getFormatDateInfo(code);
  if (!year && !month && !day) return (value) => format('[hh]:mm:ss', value);
  return (value) =>
    format(Number.isInteger(value) ? 'yyyy-mm-dd' : 'yyyy-mm-dd"T"hh:mm:ss', value + dayShift);
}
