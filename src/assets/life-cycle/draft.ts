import type { SpotVerdict } from '../checks/spot-checks.ts';
import type { Metadata } from '../../platform/metadata.ts';
import type { EntryType } from '../../storage/catalog/journal.ts';
import type { Timestamp, Step } from '../../storage/catalog/tables.ts';
import type { Caller } from '../access/caller.ts';
import type { Services } from '../services.ts';
import type { Mark } from '../teaching/examples.ts';
import type { AssetState } from '../records/state.ts';

/** What every process judges assets by. */
export type Rules = Pick<Services, 'config'>;

/** Who causes an event, and when. */
export interface Occasion {
  now: Timestamp;
  actor: string;
  /** Set if a person causes it, who must then have the right to. */
  caller?: Caller;
  /** For a run that the event starts. By default the version keeps the priority that it has. */
  priority?: number;
  /** The workflow that reports the event. It learns from the answer if its run has ended. */
  reportingWorkflow?: string;
  /** A random number from 0 to 1, which draws an approval for a spot check. With none, nothing is drawn. */
  chance?: number;
}

/** Why something happened, for the audit trail. A comparison of two states cannot tell that. */
export interface Note {
  type: EntryType;
  actor: string;
  detail: Metadata;
}

/** The copy of a state that an event changes. */
export interface Draft extends AssetState, Rules, Occasion {
  notes: Note[];
  /** What the event teaches, each time of one version's picture. */
  marks: (Mark & { arrival: number })[];
  spotVerdict?: SpotVerdict;
  /** Steps that are to start afresh, so that a call to their service no longer counts. */
  redoneSteps: Step[];
  /** Workflows whose run has ended, and that do not know it yet. */
  stoppedWorkflows: string[];
}

export function note(
  draft: Draft,
  type: EntryType,
  detail: Metadata = {},
  actor = draft.actor,
): void {
  draft.notes.push({ type, actor, detail });
}
