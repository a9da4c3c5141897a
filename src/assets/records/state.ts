import { isDeepStrictEqual } from 'node:util';
import type {
  Decision,
  Asset,
  Revision,
  Snapshot,
  Rendition,
  Hold,
  Publication,
  WithdrawnFile,
  Version,
} from '../../storage/catalog/tables.ts';
import type { VersionRecord } from './records.ts';
import type { LiveRendition } from '../release/live-renditions.ts';

/** A decision that a transition has just added has no id yet. */
export type RecordedDecision = Omit<Decision, 'seq' | 'id'> & { id?: string };

/**
 * Everything that a transition may read or change, as rows of the catalog.
 *
 * The asset's row and its newest version's hold a copy of the newest revision: the proposed one, or else
 * the live one. That copy is what lists show and what steps work on.
 */
export interface AssetState {
  asset: Asset;
  /** The newest and the live version, a delivery that is yet to be fetched, and any that an undo needs. */
  records: VersionRecord[];
  revisions: Revision[];
  decisions: RecordedDecision[];
  /** The live revision as it leaves Millrace. */
  snapshot: Snapshot | undefined;
  liveRenditions: LiveRendition[];
  renditions: Rendition[];
  holds: Hold[];
  /** Loaded only by `withPublications`. */
  publications: Publication[];
  /** Withdrawals of these versions' files, on any asset. */
  withdrawnFiles: WithdrawnFile[];
  /** The sources whose files no rule may approve at present. */
  stoppedSources: string[];
  /** Paths that the asset has asked for, and that other assets have. */
  takenPaths: string[];
}

export function recordAt(
  { records }: AssetState,
  arrival: number | null | undefined,
): VersionRecord | undefined {
  return records.find(({ version }) => version.arrival === arrival);
}

export function newestOf(state: AssetState): VersionRecord {
  const record = recordAt(state, state.asset.arrival);
  if (!record) throw new Error(`The catalog has no version for asset ${state.asset.id}.`);
  return record;
}

/** A URL that was delivered for a known asset. It becomes a version if its bytes turn out to be new. */
export function incomingOf(state: AssetState): VersionRecord | undefined {
  return recordAt(state, state.asset.incoming);
}

export function newestAndIncoming(state: AssetState): VersionRecord[] {
  const incoming = incomingOf(state);
  return incoming ? [newestOf(state), incoming] : [newestOf(state)];
}

/** The decisions that count in a version's current review. */
export function decisionsOn(
  { decisions }: AssetState,
  { arrival, review }: Version,
): RecordedDecision[] {
  return decisions.filter((it) => it.arrival === arrival && it.review === review && !it.isSetAside);
}

/** Copies the rows. Their JSON values are shared, so a transition replaces those and never alters them. */
export function copyOf(state: AssetState): AssetState {
  const asset = { ...state.asset };
  return {
    ...state,
    asset,
    records: state.records.map(({ version, steps }) => ({
      asset,
      version: { ...version },
      steps: steps.map((step) => ({ ...step })),
    })),
    revisions: [...state.revisions],
    decisions: state.decisions.map((decision) => ({ ...decision })),
    snapshot: state.snapshot && { ...state.snapshot },
  };
}

export function pick<Row, Key extends keyof Row>(row: Row, keys: readonly Key[]): Pick<Row, Key> {
  return Object.fromEntries(keys.map((key) => [key, row[key]])) as Pick<Row, Key>;
}

export function isSameIn<Row>(
  keys: readonly (keyof Row)[],
  one: Row | undefined,
  other: Row | undefined,
): boolean {
  return keys.every((key) => isDeepStrictEqual(one?.[key], other?.[key]));
}
