import { DateTime, IANAZone } from 'luxon';
import { matchesClock, readCron, type Cron } from '../../platform/cron.ts';

// A Temporal Schedule matches the wall clock literally, so it misses a time that the clocks skip, and
// fires twice at one that they repeat. It also needs both day fields to match. Cron does none of these.

const MINUTE_MS = 60_000;
const WEEK_MS = 7 * 24 * 60 * MINUTE_MS;
/** Every start of a server looks this far ahead again. */
const WEEKS_AHEAD = 10 * 52;

/** The lines and the zone with which a Temporal Schedule fires whenever cron would. */
export function scheduleSpecOf(
  line: string,
  timeZone: string,
  fromMs = Date.now(),
): { cronExpressions: string[]; timezone: string } {
  // Temporal takes only a zone's exact name, while the rest of Millrace ignores its case.
  const timezone = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  const cron = readCron(line);
  if (!cron) return { cronExpressions: [line], timezone };

  const { minutes, hours, days, months, weekdays } = cron;
  const on = (day: number[] | '*', weekday: number[] | '*'): string =>
    [minutes, hours, day, months, weekday].join(' ');
  const usual = cron.takesEitherDay ? [on(days, '*'), on('*', weekdays)] : [on(days, weekdays)];
  const madeUp = cron.hasFixedTimes ? afterSkippedTimes(cron, timezone, fromMs) : [];
  return { cronExpressions: [...usual, ...madeUp], timezone };
}

/** For each time that the clocks jump over the line, a line with a year for the minute that they jump to. */
function afterSkippedTimes(cron: Cron, timeZone: string, fromMs: number): string[] {
  return jumpsForward(IANAZone.create(timeZone), fromMs).flatMap(({ from, to }) => {
    for (let clock = from; clock < to; clock += MINUTE_MS)
      if (matchesClock(cron, new Date(clock)))
        return DateTime.fromMillis(to, { zone: 'UTC', locale: 'en' }).toFormat('m H d M * yyyy');
    return [];
  });
}

/** What the wall clock shows before and after each jump, as if it were UTC. */
function jumpsForward(zone: IANAZone, fromMs: number): { from: number; to: number }[] {
  const jumps = [];
  // A jump that has just happened may still have to be caught up on.
  const start = Math.floor(fromMs / WEEK_MS - 1) * WEEK_MS;
  for (let week = 0; week < WEEKS_AHEAD; week++) {
    let [early, late] = [start + week * WEEK_MS, start + (week + 1) * WEEK_MS];
    const [before, after] = [zone.offset(early), zone.offset(late)];
    if (after <= before) continue;
    while (late - early > MINUTE_MS) {
      const middle = early + Math.floor((late - early) / MINUTE_MS / 2) * MINUTE_MS;
      if (zone.offset(middle) === before) early = middle;
      else late = middle;
    }
    jumps.push({ from: late + before * MINUTE_MS, to: late + after * MINUTE_MS });
  }
  return jumps;
}

/** Whether the line has already fired at this time of day, before the clocks went back. */
export function isRepeatedFiring(line: string, timeZone: string, atMs: number): boolean {
  const cron = readCron(line);
  const time = DateTime.fromMillis(atMs, { zone: timeZone });
  // A Schedule that a person triggers has the time of that request.
  const isByClock = cron && matchesClock(cron, new Date(atMs + time.offset * MINUTE_MS));
  if (!isByClock || !cron.hasFixedTimes || time.second !== 0) return false;
  return time.getPossibleOffsets().some((other) => other.toMillis() < atMs);
}
