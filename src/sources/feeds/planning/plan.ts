import type { Change } from '../../../assets/approval/changes.ts';
import type { ImportRow } from '../../../storage/catalog/tables.ts';
import type { Config } from '../../services.ts';
import type { Feed } from '../config.ts';
import type { Counts } from '../counts.ts';

/** What a plan is to be made for. */
export interface Assignment {
  planId: string;
  row: ImportRow;
  config: Config;
  feed: Feed;
  earlierSourceCounts: Plan['sourceCounts'];
}

/** An import's plan, as stored in the catalog. Its changes are stored separately. */
export interface Plan {
  id: string;
  /** As the run is expected to end. */
  counts: Counts;
  /** How many of `replaced` may turn out to have the same bytes. An earlier release's plan does not say. */
  mayBeReplaced?: number;
  /** How many changes there are to apply. */
  changes: number;
  sourceCounts: Record<string, number>;
  holdReasons: string[];
  notes: string[];
  examples: { change: string; key: string; path: string | null; changes?: Change[] }[];
}
