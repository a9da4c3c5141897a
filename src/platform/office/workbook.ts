import path from 'node:path';
import { messageOf, PermanentError } from '../errors.ts';
import { numberStylesOf, sharedStringsOf } from './cell-values.ts';
import { OfficePackage } from './office-package.ts';
import { layoutOf, rowsOf, type SheetLayout, type SheetRow } from './sheet-rows.ts';

/** How many days later a workbook in the 1904 date system starts counting. */
const DAYS_TO_1904 = 1462;

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** Numbers are written as Excel shows them, and dates in ISO 8601, which cannot be misread. */
  rows(): AsyncGenerator<SheetRow>;
}

export interface Workbook {
  sheets: Sheet[];
  close(): void;
}

export function isWorkbookName(name: string): boolean {
  return /\.xls[xm]$/i.test(name);
}

/** Opens an Excel workbook. Error messages start with `name`. */
export async function openWorkbook(file: string, name: string): Promise<Workbook> {
  function refuse(cause: unknown): never {
    if ((cause as NodeJS.ErrnoException).syscall) throw cause;
    const remedy = 'Save it again as .xlsx with no password, or as CSV.';
    const problem = `${name} cannot be read as an Excel workbook (${messageOf(cause)}).`;
    throw new PermanentError(`${problem} ${remedy}`, { cause });
  }
  const parts = await OfficePackage.open(file).catch(refuse);
  try {
    return { sheets: await sheetsOf(parts, refuse), close: () => parts.close() };
  } catch (cause) {
    parts.close();
    refuse(cause);
  }
}

async function sheetsOf(parts: OfficePackage, refuse: (cause: unknown) => never): Promise<Sheet[]> {
  const targets = await parts.relationshipsOf('xl/workbook.xml', 'worksheet');
  const listed: { name: string; isHidden: boolean; part: string }[] = [];
  let dayShift = 0;
  await parts.parse('xl/workbook.xml', {
    open(element, { name = '', id = '', state = 'visible', date1904 }) {
      if (date1904 === '1' || date1904 === 'true') dayShift = DAYS_TO_1904;
      const target = element === 'sheet' && targets.get(id);
      if (!target) return;
      const part = path.posix.resolve('/xl', target).slice(1);
      listed.push({ name, isHidden: state !== 'visible', part });
    },
  });
  if (listed.length === 0) throw new Error('it has no sheet');
  const shared = {
    strings: await sharedStringsOf(parts),
    styles: await numberStylesOf(parts, dayShift),
  };

  return listed.map(({ name, isHidden, part }) => {
    let layout: SheetLayout | undefined;
    async function* rows(): AsyncGenerator<SheetRow> {
      try {
        layout ??= await layoutOf(parts, part);
        yield* rowsOf(parts, part, layout, shared);
      } catch (cause) {
        refuse(cause);
      }
    }
    return { name, isHidden, rows };
  });
}
