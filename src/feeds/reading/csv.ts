import { CsvFault, readCsv } from '../../csv/read-csv.ts';
import { PermanentError } from '../../errors.ts';
import type { Format } from './format.ts';

export const csv: Format = {
  extensions: ['csv', 'tsv'],
  unit: 'line',

  async read(text, { name, keyNames }, take) {
    const [keyName = 'key'] = keyNames;
    try {
      const rows = readCsv(text, { columns: { key: keyNames }, required: [['key']] });
      for await (const { line: position, values, others, fault } of rows) {
        if (fault) take({ position, fault });
        else
          take({ position, value: Object.fromEntries([[keyName, values.key ?? ''], ...others]) });
      }
    } catch (error) {
      throw error instanceof CsvFault ? new PermanentError(`${name}: ${error.message}`) : error;
    }
  },
};
