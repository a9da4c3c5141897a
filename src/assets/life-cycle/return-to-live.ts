import { isDeepStrictEqual } from 'node:util';
import type { LiveRendition } from '../release/live-renditions.ts';
import { waitsForApproval } from '../steps/custom-steps.ts';
import type { Draft } from './draft.ts';
import { redo, stopRun } from './runs.ts';
import { newestOf } from '../records/state.ts';
import {
  checkOut,
  hasRejectedProposal,
  liveCheckpoint,
  proposesNewFile,
  type Checkpoint,
} from './revisions.ts';

/** Drops a rejected proposal, so that the next change does not build on it. */
export function dropRejectedProposal(draft: Draft): void {
  if (!hasRejectedProposal(draft)) return;
  stopRun(draft, newestOf(draft));
  returnToLive(draft);
}

/** Makes the live revision the newest again. What steps made of its file for an edit is to be made afresh. */
export function returnToLive(draft: Draft): void {
  const live = liveCheckpoint(draft);
  if (!live) return;
  if (!proposesNewFile(draft)) {
    redo(draft, newestOf(draft), stepsShapedByEdit(draft, live));
    restoreRenditions(draft);
  }
  checkOut(draft, live);
}

/** The steps whose renditions or outputs are not those of the live revision. */
function stepsShapedByEdit(draft: Draft, live: Checkpoint): string[] {
  const { arrival, stepOutputs } = newestOf(draft).version;
  const { customSteps } = draft.config;
  const own = draft.renditions.filter((made) => made.arrival === arrival);
  const isAmong = (renditions: LiveRendition[], one: LiveRendition): boolean =>
    renditions.some(({ name, sha256 }) => name === one.name && sha256 === one.sha256);
  const outputs = stepOutputs.filter(
    (output) => !live.stepOutputs.some((approved) => isDeepStrictEqual(approved, output)),
  );
  return [
    ...(draft.liveRenditions.every((made) => isAmong(own, made)) ? [] : ['enrich']),
    ...[...own.filter((made) => !isAmong(draft.liveRenditions, made)), ...outputs].map(
      ({ step }) => step,
    ),
  ].filter(
    (name) => name === 'enrich' || (customSteps.has(name) && !waitsForApproval(customSteps, name)),
  );
}

/** Those steps run only while this is the newest file, and an undo may make it live again before they have. */
function restoreRenditions(draft: Draft): void {
  const { arrival } = draft.asset;
  // No edit has a say in the video for browsers.
  const own = draft.renditions.filter(
    (made) => made.arrival === arrival && made.step !== 'transcode',
  );
  const kept = draft.renditions.filter((made) => !own.includes(made));
  const restored = draft.liveRenditions
    .filter(({ name }) => !kept.some((made) => made.arrival === arrival && made.name === name))
    .map((live) => {
      const made = own.find(({ name }) => name === live.name);
      return made?.sha256 === live.sha256
        ? made
        : { ...live, arrival, step: made?.step ?? 'enrich' };
    });
  draft.renditions = [...kept, ...restored];
}
