import { z } from 'zod';

/** The values that a cron line's fields match. Months count from 1, and weekdays from Sunday as 0. */
export interface Cron {
  minutes: number[];
  hours: number[];
  days: number[];
  months: number[];
  weekdays: number[];
  /** If both day fields are restricted, cron fires when either matches. */
  takesEitherDay: boolean;
  /** Cron fires such a line once a day at each of its times, also when the clocks change. */
  hasFixedTimes: boolean;
}

const SHORTHANDS: Record<string, string> = {
  '@hourly': '0 * * * *',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@weekly': '0 0 * * 0',
  '@monthly': '0 0 1 * *',
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
};
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAYS = 'sun mon tue wed thu fri sat'.split(' ');

/** Temporal's own notation for an interval, which no clock affects. */
const INTERVAL = /^@every \w+$/;

export const scheduleSchema = z
  .string()
  .refine(
    (line) => INTERVAL.test(line) || readCron(line) !== undefined,
    'expected five cron fields (minute, hour, day, month and weekday), such as "0 2 * * *"',
  );

/** Returns undefined if it is no cron line. */
export function readCron(line: string): Cron | undefined {
  const fields = (line.startsWith('@') ? (SHORTHANDS[line] ?? '') : line).trim().split(/\s+/);
  const [minute = '', hour = '', day = '', month = '', weekday = ''] = fields;
  const values = {
    minutes: valuesOf(minute, 0, 59),
    hours: valuesOf(hour, 0, 23),
    days: valuesOf(day, 1, 31),
    months: valuesOf(month, 1, 12, MONTHS),
    // Sunday is both 0 and 7.
    weekdays: [...new Set(valuesOf(weekday, 0, 7, WEEKDAYS).map((value) => value % 7))],
  };
  if (fields.length !== 5 || Object.values(values).some(({ length }) => length === 0)) return;
  const isRestricted = (field: string): boolean => !/^[*?]/.test(field);
  return {
    ...values,
    takesEitherDay: [day, weekday].every(isRestricted),
    hasFixedTimes: [minute, hour].every(isRestricted),
  };
}

/** Returns no values if the field is malformed. */
function valuesOf(field: string, lowest: number, highest: number, names: string[] = []): number[] {
  const numberOf = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : lowest + names.indexOf(word.slice(0, 3).toLowerCase());
  const values = new Set<number>();
  for (const item of field.split(',')) {
    const [isValid, from, to, step] =
      /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/([1-9]\d*))?$/.exec(item) ?? [];
    const first = from ? numberOf(from) : lowest;
    const last = to ? numberOf(to) : from && !step ? first : highest;
    if (!isValid || first < lowest || last < first || last > highest) return [];
    for (let value = first; value <= last; value += Number(step ?? 1)) values.add(value);
  }
  return [...values];
}

/** `clock` is a date whose fields in UTC are what the wall clock shows. */
export function matchesClock(cron: Cron, clock: Date): boolean {
  const days = [cron.days.includes(clock.getUTCDate()), cron.weekdays.includes(clock.getUTCDay())];
  return (
    cron.minutes.includes(clock.getUTCMinutes()) &&
    cron.hours.includes(clock.getUTCHours()) &&
    cron.months.includes(clock.getUTCMonth() + 1) &&
    (cron.takesEitherDay ? days.includes(true) : !days.includes(false))
  );
}
