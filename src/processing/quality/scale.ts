import { sigmoid } from '../tagging/scoring/statistics.ts';

/** Turns log odds into a measure from 0 to 1, so that an even chance is the advised threshold. */
export function measureFrom(logOdds: number): number {
  return Number(sigmoid(logOdds).toFixed(3));
}
