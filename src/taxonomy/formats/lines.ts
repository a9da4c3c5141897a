import { LineFault, type TaxonomyFormat, type TermEntry } from './format.ts';

/** As Google (`5 - A > B`) and Shopify (`gid://… : A > B`) publish their product taxonomies. */
const LEADING_ID = /^(\d+ - (?=\D)|gid:\/\/\S+\s+: )/;

/** One term a line, alone or as `A > B > C`. */
export const linesFormat: TaxonomyFormat = { extensions: ['.txt', ''], read };

function read(text: string): TermEntry[] {
  const rows = text
    .split(/\r\n|\r|\n/)
    .map((content, index) => ({ content: content.trimEnd(), line: index + 1 }))
    .filter(({ content }) => content !== '' && !content.trimStart().startsWith('#'));
  const margin = indentOf(rows[0]?.content ?? '');
  const hasIds = rows.every(({ content }) => LEADING_ID.test(content));

  return rows.map(({ content, line }) => {
    const path = hasIds ? content.replace(LEADING_ID, '') : content;
    const levels = path.split('>').map((level) => level.trim());
    if (levels.length === 1 && indentOf(content) > margin) {
      const remedy = 'Write it as "Parent > Child", or remove the indent';
      throw new LineFault(line, `"${content.trim()}" is indented. ${remedy}`);
    }
    if (levels.some((level) => level.includes('\t'))) {
      throw new LineFault(line, 'it has columns separated by tabs. Put " > " between levels');
    }
    return { levels, synonyms: [], line };
  });
}

function indentOf(content: string): number {
  return content.length - content.trimStart().length;
}
