import { isDeepStrictEqual } from 'node:util';
import type { Sidecar } from '../../../processing/media/embedded/embedded-reader.ts';
import type { Version, StepOutput, Step, Timestamp } from '../../../storage/catalog/tables.ts';
import type { Quality } from '../../checks/checks.ts';
import { stepOf, isFinished, isSettled, type VersionRecord } from '../../records/records.ts';
import { isBuiltIn, waitsForApproval } from '../../steps/custom-steps.ts';
import { causeOf } from '../../steps/failure-cause.ts';
import { needsTranscoding } from '../../steps/step-options.ts';
import { setOutput, removedSteps } from '../../steps/step-outputs.ts';
import { inputsOf, remapTerms, derive, refile, applyRules } from '../derive.ts';
import type { Draft } from '../draft.ts';
import { shareRenditions } from '../live.ts';
import { proceed } from '../proceed.ts';
import { beginReview, judge } from '../review.ts';
import { addSteps, isUndecided, setRunState, hasWorkLeft, startRun } from '../runs.ts';
import { recordAt, isSameIn, newestOf } from '../../records/state.ts';
import { takeFetched, type Fetched } from './receive.ts';

/** What a step that needs a worker has found. Whatever follows from that by the rules is derived here. */
export interface StepResult {
  /** With `for-now`, the step runs again once what it was missing becomes available. */
  skipped?: 'for-good' | 'for-now';
  warnings?: string[];
  found?: Partial<
    Pick<
      Version,
      | 'type'
      | 'width'
      | 'height'
      | 'embedded'
      | 'text'
      | 'sidecar'
      | 'derived'
      | 'duplicateOf'
      | 'fingerprintSeq'
      | 'pictureSince'
      | 'lookedUp'
      | 'described'
      | 'titleMatch'
      | 'tags'
      | 'tagging'
    >
  >;
  /** Adds to the measures that other steps have taken. */
  quality?: Quality;
  fetched?: Fetched;
  /** From `move`: the extensions that fit the file. */
  extensions?: string[];
  /** From `enrich`: what an exported sidecar says besides metadata, and whether there is a model to tag with. */
  restored?: Pick<Sidecar, 'tagEdits' | 'terms'>;
  skipsTagging?: boolean;
  /** From a custom step. */
  output?: Omit<StepOutput, 'step'>;
  /** What the step was waiting for has just arrived. */
  runsAgain?: boolean;
}

interface OfStep {
  arrival: number;
  step: string;
}

/** A step that is only SQL is one transaction, so its attempt is counted as it ends. */
export function begunIfPending(step: Step, now: Timestamp): Partial<Step> {
  if (step.state !== 'pending') return {};
  return { attempts: step.attempts + 1, error: null, startedAt: step.startedAt ?? now };
}

export function finishStep(
  draft: Draft,
  { arrival, step: name, result }: OfStep & { result: StepResult },
): void {
  const record = recordAt(draft, arrival);
  const step = record && stepOf(record, name);
  if (!record || !step) return;
  const { skipped, warnings = [], fetched } = result;
  const ended = { error: null, finishedAt: draft.now };
  Object.assign(step, begunIfPending(step, draft.now), ended, {
    state: skipped ? 'skipped' : 'done',
    deferred: skipped === 'for-now' ? 1 : 0,
    warnings,
  });
  if (fetched) return takeFetched(draft, record, fetched);

  const { version } = record;
  const [inputs, before] = [inputsOf(draft), { ...version }];
  Object.assign(version, result.found, { quality: { ...version.quality, ...result.quality } });
  if (name === 'move') file(draft, record, result.extensions);
  if (name === 'enrich') enrich(draft, record, result, !before.derived.processedAt);
  if (name === 'mapTaxonomy') remapTerms(draft);
  if (before.described !== version.described) applyRules(draft);
  if (!isBuiltIn(name) && skipped !== 'for-now') setOutput(record, name, result.output);

  if (name === 'lookup' || (!isBuiltIn(name) && before.stepOutputs !== version.stepOutputs)) {
    derive(draft);
    // Another system, like a sender, cannot approve. A step's output stands, unless a stricter rule then applies.
    if (version.status === 'approved' && !isSameIn(['lookedUp'], before, version))
      beginReview(draft, 'A lookup');
    else if (version.status === 'approved' && name !== 'lookup')
      version.stagesFloor ??= version.stages;
    // The new metadata may move a focal point, or meet a rendition's condition.
    const isOutdated =
      stepOf(record, 'enrich')?.state === 'done' &&
      !isDeepStrictEqual(inputs.enrich, inputsOf(draft).enrich);
    if (isOutdated || version.review > version.run)
      return proceed(draft, isOutdated ? ['enrich'] : []);
  }
  if (result.runsAgain) proceed(draft, [name]);
}

function file(draft: Draft, record: VersionRecord, extensions: string[] | undefined): void {
  refile(draft, extensions);
  // Only now is it known to be a video, so other files never pay for the step.
  if (needsTranscoding(draft.config, record.version.type)) addSteps(record, ['transcode']);
}

function enrich(
  draft: Draft,
  record: VersionRecord,
  { restored = {}, skipsTagging }: StepResult,
  isFirstTime: boolean,
): void {
  const { asset, version } = record;
  // A contributor's corrections could hide the tag that an approval rule asks about, so they only add tags.
  const { added = [] } = (!version.isTrusted && restored.tagEdits) || {};
  if (version.arrival === 1 && isFirstTime && version.isTrusted)
    asset.tagEdits ??= restored.tagEdits ?? null;
  // An export's terms are kept as tags, which the next mapping turns into terms again.
  const tags = [
    ...(restored.terms ?? []).map((term) => ({ label: term.split(' > ').at(-1) ?? term, term })),
    ...added.map((label) => ({ label })),
  ].map((tag) => ({ ...tag, confidence: 1 }));
  setOutput(record, 'sidecar', tags.length > 0 ? { metadata: {}, tags } : undefined);
  applyRules(draft);
  const tag = stepOf(record, 'tag');
  if (skipsTagging && tag?.state === 'pending')
    Object.assign(tag, {
      state: 'skipped',
      warnings: [],
      startedAt: draft.now,
      finishedAt: draft.now,
    });
}

/** Ends the run. A version that was only being reprocessed keeps its verdict. */
export function failStep(
  draft: Draft,
  { arrival, step: name, reason }: OfStep & { reason: string },
): void {
  const record = recordAt(draft, arrival);
  const step = record && stepOf(record, name);
  if (!record || !step) return;
  const { version } = record;
  Object.assign(step, {
    state: 'failed',
    error: reason,
    cause: causeOf(reason),
    finishedAt: draft.now,
  });
  if (isUndecided(record) && version.status !== 'awaiting_approval') version.status = 'failed';
  version.error = `${name} failed: ${reason}`;
  setRunState(draft, version, 'closed');
}

/** The `approve` step. The rules may have changed since the version arrived, and it passes no new step by. */
export function reachReview(draft: Draft): void {
  const record = newestOf(draft);
  const { version } = record;
  const { customSteps } = draft.config;
  const obsolete = removedSteps(customSteps, record).filter((step) => !isFinished(step));
  forgetSteps(draft, record, obsolete);
  // A step that follows the approval may have been renamed during the review.
  const isDue = (name: string): boolean =>
    version.status === 'processing' || (obsolete.length > 0 && waitsForApproval(customSteps, name));
  addSteps(record, [...customSteps.keys()].filter(isDue));
  if (hasWorkLeft(draft, record)) return startRun(draft, record);

  const step = stepOf(record, 'approve');
  if (step) Object.assign(step, begunIfPending(step, draft.now));
  judge(draft);
  shareRenditions(draft);
  if (version.review > version.run && !isSettled(version.status)) return startRun(draft, record);
  if (version.status !== 'awaiting_approval') return closeRun(draft);
  if (step) step.state = 'running';
  setRunState(draft, version, 'waiting');
}

/** Closes a run that has its verdict. Any step that is left follows the approval, and gets a run of its own. */
export function closeRun(draft: Draft): void {
  const record = newestOf(draft);
  if (!isSettled(record.version.status) || stepOf(record, 'approve')?.state !== 'done') return;
  setRunState(draft, record.version, 'closed');
  if (record.version.status === 'approved' && !record.steps.every(isFinished))
    startRun(draft, record);
}

/** Runs the steps that were put off until the asset was published. */
export function resumeSteps(draft: Draft, { steps }: { steps: string[] }): void {
  const record = newestOf(draft);
  const due = steps.filter((name) => stepOf(record, name)?.deferred === 1);
  if (record.version.status === 'approved' && due.length > 0) proceed(draft, due);
}

/** Takes steps that are no longer configured off a version, with all that they returned. */
export function forgetSteps(draft: Draft, record: VersionRecord, forgotten: Step[]): void {
  for (const { name, arrival } of forgotten) {
    setOutput(record, name);
    draft.renditions = draft.renditions.filter(
      (made) => made.arrival !== arrival || made.step !== name,
    );
  }
  record.steps = record.steps.filter((step) => !forgotten.includes(step));
}
