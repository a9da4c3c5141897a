import { isDeepStrictEqual } from 'node:util';
import { questionFor } from '../../../processing/lookup/lookup.ts';
import { stagesForNewest } from '../../approval/needed-stages.ts';
import { feedOf } from '../../../storage/catalog/feed-of.ts';
import type { Timestamp } from '../../../storage/catalog/tables.ts';
import { dropRejectedProposal } from '../return-to-live.ts';
import { currentRevision } from '../revisions.ts';
import { asksForMore } from '../../approval/stages.ts';
import { factsOf, statedFactsOf } from '../../metadata/layers.ts';
import { isFinished, stepOf } from '../../records/records.ts';
import { newestOf, pick } from '../../records/state.ts';
import { releaseWindowOf } from '../../release/release-window.ts';
import type { Config } from '../../services.ts';
import { isBuiltIn } from '../../steps/custom-steps.ts';
import { renditionsFor } from '../../steps/renditions.ts';
import { needsTranscoding } from '../../steps/step-options.ts';
import { appliesTo, removedSteps } from '../../steps/step-outputs.ts';
import { followTerms } from '../corrections.ts';
import { derive, inputsOf, outdatedSteps } from '../derive.ts';
import type { Draft } from '../draft.ts';
import { missingMeasures } from '../../checks/checks.ts';
import { MODEL_MEASURES } from '../../checks/config.ts';
import { makeChecks } from '../checking.ts';
import { changeLiveToo, goLive } from '../live.ts';
import { proceed } from '../proceed.ts';
import { addSteps, redo, startRun } from '../runs.ts';
import type { Scores } from '../../teaching/score-stored.ts';
import { takeScores } from './teach.ts';
import { forgetSteps } from './steps.ts';

/** Rules that an asset may have been processed by. Those in force have not been replaced. */
type EarlierRules = Config & { replacedAt?: Timestamp };

export interface ChangeOfRules {
  earlier: EarlierRules[];
  /** From the asset's stored embeddings, if the terms have changed. */
  scores?: Scores;
}

/**
 * Brings an asset in line with the rules in force. It was processed by some of the `earlier` ones, so a step runs
 * again only if they asked something else of it.
 */
export function realign(draft: Draft, change: ChangeOfRules): void {
  const { earlier } = change;
  followTimeZone(draft, earlier);
  const inputs = inputsOf(draft);
  const hadLacked = draft.snapshot?.lacksApprovals === 1;
  let needsStep = false;
  changeLiveToo(draft, () => {
    realignLive(draft, change);
    // The steps' rows tell of the proposal, for which a step may have run that has nothing to do with this revision.
    needsStep = affectedSteps(draft, change).some((name) =>
      appliesTo(draft.config.customSteps, name, newestOf(draft)),
    );
    return true;
  });
  // A rejected change must not keep the live revision from a review or a custom step that it needs.
  if (needsStep || draft.snapshot?.lacksApprovals) dropRejectedProposal(draft);

  const newest = newestOf(draft);
  const { version } = newest;
  const removed = removedSteps(draft.config.customSteps, newest);
  forgetSteps(draft, newest, removed);
  const isLive = currentRevision(draft) === draft.asset.liveRevision;
  if (isLive && hadLacked && version.status !== 'approved') resumeApproval(draft, change);
  if (version.status === 'approved') realignLive(draft, change);
  else rederive(draft, change);
  if (isLive && version.status === 'approved') goLive(draft, { keepsRenditions: true });

  const steps =
    version.sha256 === null ? [] : [...affectedSteps(draft, change), ...stepsThatMeasure(draft)];
  const isRederived = !isDeepStrictEqual(inputs, inputsOf(draft));
  const outdated = [...steps, ...(isRederived ? outdatedSteps(draft, inputs) : [])];
  if (outdated.some(isBuiltIn)) outdated.push('mapTaxonomy');
  addSteps(newest, steps);

  // These wait for a retry, which then does the rest.
  if (version.status === 'failed' || version.status === 'cancelled') {
    const finished = newest.steps.filter(
      (step) => isFinished(step) && outdated.includes(step.name),
    );
    return redo(
      draft,
      newest,
      finished.map(({ name }) => name),
    );
  }
  // The approvals so far still count, and the live revision stays while the rest are sought.
  if (version.status === 'approved' && draft.snapshot?.lacksApprovals)
    version.status = 'processing';
  // What the steps find may bring the asset under a stricter rule too.
  else if (version.status === 'approved' && outdated.length > 0)
    version.stagesFloor ??= version.stages;
  else if (version.error !== null && outdated.length === 0) return;
  if (!removed.every(isFinished) && version.runState === 'working') startRun(draft, newest);
  proceed(draft, outdated);
}

/** An asset whose feed has left the rules keeps the folder and the approval that the feed gave it. */
function hasLostItsFeed({ asset, config }: Draft): boolean {
  return feedOf(asset) !== null && !config.feeds.has(asset.space);
}

function rederive(draft: Draft, { earlier, scores }: ChangeOfRules): void {
  followTerms(
    draft,
    earlier.map(({ taxonomy }) => taxonomy),
  );
  takeScores(draft, scores);
  derive(draft, { keepsPath: hasLostItsFeed(draft) || draft.asset.path === null });
  if (newestOf(draft).version.stages !== null) makeChecks(draft);
}

/** Derives an approved revision anew, and notes whether the rules now ask for more than it was given. */
function realignLive(draft: Draft, change: ChangeOfRules): void {
  const { snapshot, config } = draft;
  const feeds = hasLostItsFeed(draft) && { feeds: config.feeds };
  const asked = change.earlier.map((rules) =>
    stagesForNewest({ ...draft, config: { ...rules, ...feeds } }),
  );
  rederive(draft, change);
  if (!snapshot) return;
  const [needed, given] = [stagesForNewest(draft), newestOf(draft).version.stages ?? []];
  const isStricter = snapshot.lacksApprovals || asked.some((stages) => asksForMore(needed, stages));
  snapshot.lacksApprovals = isStricter && asksForMore(needed, given) ? 1 : 0;
}

/** If the rules no longer ask for more than the live revision was given, it is as if they never had. */
function resumeApproval(draft: Draft, change: ChangeOfRules): void {
  const { asset, version } = newestOf(draft);
  const { snapshot } = draft;
  const given = snapshot?.basis.stages ?? [];
  rederive(draft, change);
  if (!snapshot || snapshot.basis.review !== version.review) return;
  if (asksForMore(stagesForNewest(draft), given)) return;
  for (const decision of draft.decisions) {
    const isOfReview = decision.arrival === version.arrival && decision.review === version.review;
    if (isOfReview && decision.decision === 'approve') decision.isSetAside = 0;
  }
  asset.mostAsked &&= { ...asset.mostAsked, stages: given };
  Object.assign(version, { status: 'approved', stages: given, stage: null, stageGroup: null });
  snapshot.lacksApprovals = 0;
}

function affectedSteps(draft: Draft, { earlier, scores }: ChangeOfRules): string[] {
  const newest = newestOf(draft);
  const now = askedOfSteps(draft);
  const before = earlier.map((config) => ({
    replacedAt: config.replacedAt,
    asked: askedOfSteps({ ...draft, config }),
  }));
  return Object.keys(now).filter((name) => {
    const step = stepOf(newest, name);
    // A step whose condition has ceased to hold runs again too, to take back what it returned.
    if (!now[name]) return !isBuiltIn(name) && step?.state === 'done';
    if (step?.state === 'pending') return false;
    if (name === 'tag' && step?.state === 'done' && scores?.has(newest.version.arrival))
      return false;
    const ranAt = step?.startedAt ?? '';
    return before.some(
      ({ asked, replacedAt = ranAt }) =>
        ranAt <= replacedAt && !isDeepStrictEqual(asked[name], now[name]),
    );
  });
}

/** The steps that have already run, but did not take a measure that a check now asks for. */
function stepsThatMeasure(draft: Draft): string[] {
  const newest = newestOf(draft);
  return missingMeasures(draft.config, newest)
    .map((measure) => (MODEL_MEASURES.includes(measure) ? 'tag' : 'enrich'))
    .filter((name) => !['pending', undefined].includes(stepOf(newest, name)?.state));
}

/** For each step that needs a worker: all that the rules ask of it for this asset, or nothing if it does not apply. */
function askedOfSteps(draft: Draft): Record<string, unknown> {
  const newest = newestOf(draft);
  const { config } = draft;
  const { lookup, customSteps } = config;
  const question = lookup && questionFor(lookup, factsOf(newest));
  const custom = [...customSteps].map(([name, step]): [string, unknown] => [
    name,
    appliesTo(customSteps, name, newest) && pick(step, ['module', 'url', 'options']),
  ]);
  const isTagged = config.tagging.type === 'local' && stepOf(newest, 'tag')?.state !== 'skipped';
  return {
    enrich: renditionsFor(config.renditions, statedFactsOf(newest)),
    lookup: question && [question, lookup.fields],
    tag: isTagged && [config.taxonomy.digest, config.mapping.oneOf],
    transcode: needsTranscoding(config, newest.version.type) && config.video,
    ...Object.fromEntries(custom),
  };
}

/** A date with no offset means another moment in a new time zone. A window that was narrowed stays as it is. */
function followTimeZone({ snapshot, config }: Draft, earlier: Config[]): void {
  if (!snapshot) return;
  for (const { timeZone } of earlier.filter((it) => it.timeZone !== config.timeZone)) {
    const [was, now] = [timeZone, config.timeZone].map((zone) =>
      releaseWindowOf(snapshot.metadata, zone),
    );
    for (const date of ['embargoUntil', 'expiresAt'] as const)
      if (now && snapshot[date] === was?.[date]) snapshot[date] = now[date];
  }
}
