import { buffer } from 'node:stream/consumers';
import { ZipFile } from 'yazl';

const MAIN_TYPES = {
  word: 'wordprocessingml.document',
  ppt: 'presentationml.presentation',
  xl: 'spreadsheetml.sheet',
};

/** An Office file with these parts. `program` is the folder of its main part. */
export function officeFile(program, parts) {
  const type = `application/vnd.openxmlformats-officedocument.${MAIN_TYPES[program]}.main+xml`;
  const types = `<Types><Override PartName="/${program}/main.xml" ContentType="${type}"/></Types>`;
  const zip = new ZipFile();
  for (const [name, content] of Object.entries({ '[Content_Types].xml': types, ...parts }))
    zip.addBuffer(Buffer.from(content), name);
  zip.end();
  return buffer(zip.outputStream);
}

const escaped = (text) => text.replace(/[&<"]/g, (it) => `&#${it.charCodeAt(0)};`);

export const workbook = (rows, { date1904, merges } = {}) =>
  workbookOfSheets({ Sheet: { rows, merges } }, { date1904 });

/**
 * A sheet is its rows, or `{ rows, merges, state }`. A cell is text, a number, `{ number, format }`
 * with a format's code or built-in id, `{ text, link }`, `{ error }`, or `{ formula, text, shared }`.
 * As in Excel, empty rows and cells are not stored.
 */
export function workbookOfSheets(sheets, { date1904 = 0 } = {}) {
  const [strings, codes, styles] = [[], [], ['<xf numFmtId="0"/>']];
  function cell(value, reference) {
    const { number = value, format = 0, formula, shared, error } = value;
    const text = typeof value === 'string' ? value : value.text;
    if (error) return `<c r="${reference}" t="e"><f>A1</f><v>${error}</v></c>`;
    if (formula !== undefined) {
      const f = `<f${shared ? ' t="shared" si="0"' : ''}>${escaped(formula)}</f>`;
      return `<c r="${reference}"${text === undefined ? '' : ' t="str"'}>${f}<v>${text ?? ''}</v></c>`;
    }
    if (text !== undefined) {
      const index = strings.push(`<si><t>${escaped(text)}</t><rPh><t>guide</t></rPh></si>`) - 1;
      return `<c r="${reference}" t="s"><v>${index}</v></c>`;
    }
    const id = typeof format === 'number' ? format : 164 + codes.length;
    if (id !== format) codes.push(`<numFmt numFmtId="${id}" formatCode="${escaped(format)}"/>`);
    const style = styles.push(`<xf numFmtId="${id}"/>`) - 1;
    return `<c r="${reference}" s="${style}"><v>${number}</v></c>`;
  }
  const relationship = (id, type, target) =>
    `<Relationship Id="${id}" Type="a/${type}" Target="${escaped(target)}"/>`;

  const [parts, listed, related] = [{}, [], []];
  for (const [index, [name, sheet]] of Object.entries(sheets).entries()) {
    const { rows = sheet, merges = [], state = 'visible' } = sheet;
    const [links, targets] = [[], []];
    const data = rows.map((cells, at) => {
      const stored = cells.map((it, column) => {
        const reference = `${'ABCDEFGH'[column]}${at + 1}`;
        if (typeof it?.link === 'string') {
          links.push(`<hyperlink ref="${reference}" r:id="${reference}"/>`);
          targets.push(relationship(reference, 'hyperlink', it.link));
        }
        return it === null ? '' : cell(it, reference);
      });
      return cells.length > 0 ? `<row r="${at + 1}">${stored.join('')}</row>` : '';
    });
    const merged = merges.map((range) => `<mergeCell ref="${range}"/>`);
    parts[`xl/worksheets/${index}.xml`] =
      `<worksheet><sheetData>${data.join('')}</sheetData><mergeCells>${merged.join('')}</mergeCells><hyperlinks>${links.join('')}</hyperlinks></worksheet>`;
    parts[`xl/worksheets/_rels/${index}.xml.rels`] =
      `<Relationships>${targets.join('')}</Relationships>`;
    listed.push(`<sheet name="${escaped(name)}" r:id="s${index}" state="${state}"/>`);
    related.push(relationship(`s${index}`, 'worksheet', `worksheets/${index}.xml`));
  }
  return officeFile('xl', {
    ...parts,
    'xl/workbook.xml': `<workbook><workbookPr date1904="${date1904}"/><sheets>${listed.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${related.join('')}</Relationships>`,
    'xl/sharedStrings.xml': `<sst>${strings.join('')}</sst>`,
    'xl/styles.xml': `<styleSheet><numFmts>${codes.join('')}</numFmts><cellXfs>${styles.join('')}</cellXfs></styleSheet>`,
  });
}
