import { takedowns } from './takedowns.ts';

export function thirdFormat(): string[] {
  return [...takedowns()];
}
