import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../../platform/errors.ts';
import type { Tag } from '../../../processing/tagging/tagger.ts';
import { hasRole, type Caller } from '../../access/caller.ts';
import { isSettled, stepOf } from '../../records/records.ts';
import { newestOf, recordAt, type AssetState } from '../../records/state.ts';
import { outdatedByEdit } from '../../steps/step-outputs.ts';
import { teachableTerm, termNamed, type Mark } from '../../teaching/examples.ts';
import type { Scores } from '../../teaching/score-stored.ts';
import { requireAction } from '../actions.ts';
import { applyRules, remapTerms } from '../derive.ts';
import { note, type Draft } from '../draft.ts';
import { changeLiveToo } from '../live.ts';
import { proceed } from '../proceed.ts';

/** A new synonym shifts every confidence a little, which is no reason to rewrite a million assets. */
const SAME_CONFIDENCE = 0.01;

/** Marks a picture for a term. Whoever marks many at once has not seen the newest files, so that takes the live ones. */
export function teach(
  draft: Draft,
  { term, is, prefersLive }: Mark & { prefersLive?: boolean },
): void {
  // A retired asset still teaches, so a mark is taken back wherever a hold could be placed.
  requireAction(draft, is === null ? 'hold' : 'move');
  const { path } =
    is === null ? termNamed(draft.config.taxonomy, term) : teachableTerm(draft.config, term);
  const { version } = (prefersLive && recordAt(draft, draft.snapshot?.arrival)) || newestOf(draft);
  const hasNoPreview = !draft.renditions.some(
    (it) => it.arrival === version.arrival && it.name === 'preview',
  );
  if (is !== null && version.derived.processedAt && hasNoPreview)
    throw new Refusal('conflict', 'It has no picture to learn from.');
  draft.marks.push({ term: path, is, arrival: version.arrival });
  note(draft, 'taught', {
    term: path,
    as: is === null ? 'neither' : is ? 'example' : 'counter-example',
  });
}

/** Whether new scores can take the place of a run of `tag`. */
export function canRescore(state: AssetState, scores: Scores | undefined): scores is Scores {
  const newest = newestOf(state);
  const { status, arrival, error } = newest.version;
  const isAtRest = (isSettled(status) || status === 'awaiting_approval') && error === null;
  return isAtRest && stepOf(newest, 'tag')?.state === 'done' && scores?.has(arrival) === true;
}

/** Does what reprocessing `tag` does, from the scores of stored embeddings and with no run. */
export function rescore(draft: Draft, { scores }: { scores: Scores }): void {
  requireAction(draft, 'move');
  const newest = newestOf(draft);
  const { tags, terms, workflowId } = newest.version;
  const retag = (): void => {
    takeScores(draft, scores);
    remapTerms(draft);
  };
  changeLiveToo(draft, () => {
    // So far the business rules have been applied to the proposal.
    applyRules(draft);
    retag();
    return true;
  });
  retag();
  const hasNewTerms = !isDeepStrictEqual(terms, newest.version.terms);
  if (hasNewTerms || tags !== newest.version.tags) note(draft, 'reprocessed', { step: ['tag'] });
  // What an approver has taught must not get a waiting asset past its review.
  if (
    hasNewTerms &&
    newest.version.status === 'awaiting_approval' &&
    draft.caller?.role === 'approver'
  )
    newest.version.stagesFloor ??= newest.version.stages;
  proceed(draft, hasNewTerms ? outdatedByEdit(draft.config.customSteps, newest) : []);
  if (newest.version.workflowId !== workflowId) requireRightToRun(draft.caller);
}

/** An approver's job only scores again, and passes over an asset that needs more than that. */
export function requireRightToRun(caller: Caller | undefined): void {
  if (caller && !hasRole(caller, 'admin'))
    throw new Refusal(
      'forbidden',
      'It would have to be processed again, which only an admin can start.',
    );
}

/** Gives the newest version its new tags, if it has been tagged and they differ. */
export function takeScores(draft: Draft, scores: Scores | undefined): void {
  const newest = newestOf(draft);
  const { version } = newest;
  const scored = stepOf(newest, 'tag')?.state === 'done' && scores?.get(version.arrival);
  if (!scored) return;
  const { tags, quality } = scored;
  version.quality = { ...version.quality, ...quality };
  const { threshold } = draft.config.mapping;
  const isSame = (tag: Tag, old: Tag | undefined): boolean =>
    old !== undefined &&
    isDeepStrictEqual({ ...tag, confidence: 0 }, { from: 'name', ...old, confidence: 0 }) &&
    Math.abs(tag.confidence - old.confidence) < SAME_CONFIDENCE &&
    tag.confidence >= threshold === old.confidence >= threshold;
  if (
    tags.length !== version.tags.length ||
    !tags.every((tag, at) => isSame(tag, version.tags[at]))
  )
    version.tags = tags;
}
