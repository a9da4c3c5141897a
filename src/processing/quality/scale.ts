/** Turns log odds into a measure from 0 to 1, so that an even chance is the advised threshold. */
export function measureFrom(logOdds: number): number {
  return Number((1 / (1 + Math.exp(-logOdds))).toFixed(3));
}
