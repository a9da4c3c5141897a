import { expect, test } from '@jest/globals';
import { readCron, scheduleSchema } from '../../../src/platform/cron.ts';
import { isRepeatedFiring, scheduleSpecOf } from '../../../src/sources/feeds/schedule.ts';

const NEW_YEAR = Date.parse('2030-01-01');
const madeUpIn2030 = (line, zone) =>
  scheduleSpecOf(line, zone, NEW_YEAR).cronExpressions.filter((each) => each.endsWith(' 2030'));

test('a line takes lists, ranges, steps and names', () => {
  expect(readCron('5/20 1,1-3 */15 JAN,March fri-7,0')).toEqual({
    minutes: [5, 25, 45],
    hours: [1, 2, 3],
    days: [1, 16, 31],
    months: [1, 3],
    weekdays: [5, 6, 0],
    takesEitherDay: false,
    hasFixedTimes: true,
  });
  expect(readCron('@weekly')).toEqual(readCron('0 0 ? * sun'));
  expect(scheduleSpecOf(scheduleSchema.parse('@every 90m'), 'UTC').cronExpressions).toEqual([
    '@every 90m',
  ]);
});

test.each([
  '60 2 * * *',
  '0 2 0 * *',
  '0 2 L * *',
  '0 5-2 * * *',
  '*/0 * * * *',
  '0 2 * * x',
  '0 2 * *',
  '0 0 2 * * *',
  '@reboot',
  '1, * * * *',
])('"%s" is refused when the configuration is read', (line) =>
  expect(scheduleSchema.safeParse(line).success).toBe(false),
);

test.each([
  ['0 2 * * *', 'Europe/Oslo', ['0 3 31 3 * 2030']],
  ['15,45 2 * * sun', 'America/New_York', ['0 3 10 3 * 2030']],
  ['@daily', 'America/Havana', ['0 1 10 3 * 2030']],
  ['15 2 * * *', 'Australia/Lord_Howe', ['30 2 6 10 * 2030']],
  ['0 2 * * mon-fri', 'Europe/Oslo', []],
  ['0 3 * * *', 'Europe/Oslo', []],
  ['30 * * * *', 'Europe/Oslo', []],
  ['0 2 * * *', 'UTC', []],
])('"%s" in %s makes up for a time that the clocks skip with %j', (line, zone, lines) => {
  expect(madeUpIn2030(line, zone)).toEqual(lines);
});

test.each([
  ['0 2 * * *', '00:00:00', false],
  ['0 2 * * *', '01:00:00', true],
  ['0 2 * * *', '01:00:07', false],
  ['0 2 * * *', '01:20:00', false],
  ['0 * * * *', '01:00:00', false],
])(
  'on the night that the clocks go back, whether "%s" has already fired at %s UTC is %s',
  (line, time, hasFired) => {
    expect(isRepeatedFiring(line, 'Europe/Oslo', Date.parse(`2030-10-27T${time}Z`))).toBe(hasFired);
  },
);
