import { checks } from './checks.ts';
import type { Engine } from '../../catalog.ts';
import { descriptions } from './descriptions.ts';
import { exactSearch } from './exact-search.ts';
import { folders } from './folders.ts';
import { galleries } from './galleries.ts';
import { lifeCycle } from './life-cycle.ts';
import { narrowing } from './narrowing.ts';
import { rules } from './rules.ts';
import { statistics } from './statistics.ts';
import { takedowns } from './takedowns.ts';
import { teaching } from './teaching.ts';
import { undo } from './undo.ts';

/** Assets then get their revisions in batches, from `addRevisions`. */
export function thirdFormat(engine: Engine['name']): string[] {
  return [
    ...takedowns(),
    ...lifeCycle(),
    ...undo(),
    ...narrowing(),
    ...folders(engine),
    ...rules(),
    ...teaching(engine),
    ...exactSearch(),
    ...descriptions(),
    ...checks(),
    ...statistics(engine),
    ...galleries(engine),
    `insert into markers select 'revised up to', '0' where exists (select 1 from assets)`,
  ];
}
