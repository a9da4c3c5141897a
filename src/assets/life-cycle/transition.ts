import { copyOf, pick, type AssetState } from '../records/state.ts';
import type { Draft, Rules, Occasion } from './draft.ts';
import { effectsOf, type Effects } from './effects.ts';
import { decide, withdraw, reopen, resubmit, restage, spotCheck } from './events/decide.ts';
import { edit, move, followFolder } from './events/edit.ts';
import {
  reservePath,
  hold,
  lift,
  retry,
  cancel,
  reprocess,
  remove,
  retire,
  restore,
  restart,
} from './events/operate.ts';
import { realign } from './events/realign.ts';
import { receive } from './events/receive.ts';
import { finishStep, failStep, reachReview, closeRun, resumeSteps } from './events/steps.ts';
import { rescore, teach } from './events/teach.ts';
import { undo, undoCreation } from './events/undo.ts';
import { settle } from './live.ts';
import { dropIncoming } from './runs.ts';

/** Everything that can happen to an asset. */
const EVENTS = {
  // What senders and people do.
  receive,
  reservePath,
  edit,
  move,
  followFolder,
  decide,
  withdraw,
  spotCheck,
  reopen,
  resubmit,
  hold,
  lift,
  retry,
  cancel,
  reprocess,
  rescore,
  teach,
  delete: remove,
  retire,
  restore,
  undo,
  undoCreation,
  // What workflows report.
  finishStep,
  failStep,
  findNothing: dropIncoming,
  reachReview,
  closeRun,
  resumeSteps,
  restart,
  // What happens by itself. Every transition looks at the dates, so the passing of time needs no more.
  restage,
  realign,
  passTime: (): void => {},
};

type Events = typeof EVENTS;
type DetailsOf<Handler> = Handler extends (draft: Draft, details: infer Details) => void
  ? Details
  : never;
export type AssetEvent = {
  [Type in keyof Events]: { type: Type } & DetailsOf<Events[Type]>;
}[keyof Events];

/**
 * The only way in which an asset's state changes. It is pure: it gives the next state and what must be done
 * about it, or throws a `Refusal`.
 */
export function transition(
  state: AssetState,
  event: AssetEvent,
  { config }: Rules,
  occasion: Occasion,
): { state: AssetState; effects: Effects } {
  const draft: Draft = {
    ...copyOf(state),
    config,
    ...occasion,
    notes: [],
    marks: [],
    redoneSteps: [],
    stoppedWorkflows: [],
  };
  (EVENTS[event.type] as (draft: Draft, event: AssetEvent) => void)(draft, event);
  settle(draft);
  return {
    state: pick(draft, Object.keys(state) as (keyof AssetState)[]),
    effects: effectsOf(state, draft),
  };
}
