import type { Json } from '../../platform/metadata.ts';
import type { Change } from '../approval/changes.ts';

const LONGEST_VALUE = 100;

export function describeChanges(changes: Change[]): string {
  const shown = (value: Json): string =>
    value === null ? 'nothing' : JSON.stringify(value).slice(0, LONGEST_VALUE);
  return changes.map(({ field, from, to }) => `${field}: ${shown(from)} → ${shown(to)}`).join('; ');
}
