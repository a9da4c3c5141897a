/** The standard deviations that hold 95% of a normal distribution. */
const Z = 1.959964;
const MOST_CHECKS = 100_000;

export interface Interval {
  low: number;
  high: number;
}

/** Wilson's 95% interval for the share that is wrong. Unlike the usual one, it holds for few checks, and for none wrong. */
export function errorRateOf(wrong: number, checked: number): Interval {
  if (checked === 0) return { low: 0, high: 1 };
  const centre = wrong + Z ** 2 / 2;
  const margin = Z * Math.sqrt((wrong * (checked - wrong)) / checked + Z ** 2 / 4);
  const share = (count: number): number => count / (checked + Z ** 2);
  return {
    low: wrong === 0 ? 0 : share(centre - margin),
    high: wrong === checked ? 1 : share(centre + margin),
  };
}

/** How many more checks would put the interval on one side of the limit, at the rate so far. Null if that is too near it. */
export function checksToSettle(wrong: number, checked: number, limit: number): number | null {
  const rate = checked > 0 ? wrong / checked : 0;
  for (let total = checked; total < checked + MOST_CHECKS; total++) {
    const { low, high } = errorRateOf(rate * total, total);
    if (low > limit || high <= limit) return total - checked;
  }
  return null;
}
