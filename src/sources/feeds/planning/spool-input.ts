import { deliveryFields } from '../../../assets/intake/intake.ts';
import { PermanentError } from '../../../platform/errors.ts';
import type { RawRecord } from '../reading/format.ts';
import type { Input, InputFacts } from '../reading/inputs.ts';
import { keyIn, type Part, type PartReader } from './parts.ts';
import type { Spool } from './spool.ts';

/**
 * With more unusable records than this, the source itself is wrong, and listing them would not
 * help.
 */
const MOST_UNUSABLE = 100_000;

export type PartedInput = InputFacts & { toPart: PartReader };

interface Listeners {
  onRecord: () => void;
  onUnusable: (position: number, fault: string) => void;
  onSpooled: (key: string, part: Part) => void;
}

interface Findings {
  usable: number;
  /** Some record could be about any asset. */
  hasKeyless: boolean;
  /** Such a record could not be read at all. */
  isDamaged: boolean;
  /** Says how many records had a spreadsheet's error that was read as blank. */
  note: string | undefined;
}

/**
 * Puts each record of an input into the spool, under its key. `rank` is its place among the inputs.
 */
export async function spoolInput(
  spool: Spool,
  input: PartedInput & Input,
  rank: number,
  { onRecord, onUnusable, onSpooled }: Listeners,
): Promise<Findings> {
  let [usable, unusable] = [0, 0];
  let [hasKeyless, isDamaged] = [false, false];
  let firstFault = '';
  let [blanked, firstBlanked] = [0, ''];
  await input.read((record) => {
    onRecord();
    const fault = spoolRecord(spool, input, rank, record, (key, part) => {
      if (part.blanked && blanked++ === 0)
        firstBlanked = `${part.blanked} at ${input.unit} ${record.position}`;
      onSpooled(key, part);
    });
    if (!fault) return void usable++;
    const possibleKeys = 'fault' in record ? record.possibleKeys : undefined;
    for (const key of possibleKeys ?? []) spool.addUnreadable(keyIn(input, key), rank);
    hasKeyless ||= !possibleKeys;
    isDamaged ||= 'fault' in record && !possibleKeys;
    firstFault ||= `${input.unit} ${record.position}: ${fault}`;
    onUnusable(record.position, fault);
    if (++unusable > MOST_UNUSABLE) throw unusableInput(input, unusable, firstFault);
  });
  if (usable === 0 && unusable > 0) throw unusableInput(input, unusable, firstFault);
  const note = `${input.name}: records with an error such as #N/A, which counts as blank: ${blanked}. The first is ${firstBlanked}.`;
  return { usable, hasKeyless, isDamaged, note: blanked > 0 ? note : undefined };
}

/** Spools a record under its key, or says why it has none. */
function spoolRecord(
  spool: Spool,
  input: PartedInput,
  rank: number,
  record: RawRecord,
  onSpooled: Listeners['onSpooled'],
): string | undefined {
  if ('fault' in record) return record.fault;
  const json = record.json ?? JSON.stringify(record.value);
  const part = input.toPart(record.value, false);
  const { key, fault } = part;
  if (key === undefined) return fault ?? `it has no ${input.fields.key?.[0]}`;
  const problem = deliveryFields.externalId.safeParse(key).error;
  if (problem) return 'its key is longer than 500 characters, or has a control character';
  spool.add(key, rank, record.position, part, json);
  onSpooled(key, part);
  return undefined;
}

function unusableInput({ name }: Input, count: number, firstFault: string): Error {
  return new PermanentError(
    `${name} has ${count} records that cannot be used, starting at ${firstFault}. Check its ` +
      '`format` and `fields.key`.',
  );
}
