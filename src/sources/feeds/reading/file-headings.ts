import { headingKey } from '../../../platform/csv/header.ts';
import type { InputFacts } from './inputs.ts';

export type FileRole = 'url' | 'name' | 'hash';

/** What a column says about a record's files. Columns with the same number describe the same file. */
export interface FileColumn {
  role: FileRole;
  number: number;
}

const NUMBERED = /^(.*?)(?<!\d)(\d\d?)(\D*)$/s;

/**
 * Recognises the URL's columns, such as `image_2_url` beside `image_1_url`. If the name's or the hash's
 * column has the number of the URL's, it has such neighbours too.
 */
export function fileColumnsOf({ fields }: InputFacts): (heading: string) => FileColumn | undefined {
  const families: [role: FileRole, before: string, after: string][] = [];
  for (const url of (fields.url ?? []).map(headingKey)) {
    const [, before = url, number, after = ''] = NUMBERED.exec(url) ?? [];
    families.push(['url', before, after]);
    for (const role of ['name', 'hash'] as const) {
      const [key = '', another] = (fields[role] ?? []).map(headingKey);
      const at = number && !another ? key.lastIndexOf(number) : -1;
      if (number && at !== -1)
        families.push([role, key.slice(0, at), key.slice(at + number.length)]);
    }
  }
  return (heading) => {
    const key = headingKey(heading);
    for (const [role, before, after] of families) {
      const middle = key.slice(before.length, key.length - after.length);
      if (key === before + middle + after && /^\d{0,2}$/.test(middle))
        return { role, number: Number(middle) };
    }
    return undefined;
  };
}
