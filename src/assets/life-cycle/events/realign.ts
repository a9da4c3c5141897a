import { isDeepStrictEqual } from 'node:util';
import { questionFor } from '../../../processing/lookup/lookup.ts';
import { stagesForNewest } from '../../approval/needed-stages.ts';
import { asksForMore, type Stage } from '../../approval/stages.ts';
import { factsOf, statedFactsOf } from '../../metadata/layers.ts';
import { isFinished, stepOf } from '../../records/records.ts';
import { newestOf, pick } from '../../records/state.ts';
import { releaseWindowOf } from '../../release/release-window.ts';
import type { Config } from '../../services.ts';
import { isBuiltIn } from '../../steps/custom-steps.ts';
import { renditionsFor } from '../../steps/renditions.ts';
import { needsTranscoding } from '../../steps/step-options.ts';
import { appliesTo, removedSteps } from '../../steps/step-outputs.ts';
import { derive, inputsOf, outdatedSteps } from '../derive.ts';
import type { Draft } from '../draft.ts';
import { changeLiveToo } from '../live.ts';
import { proceed } from '../proceed.ts';
import { addSteps, redo, startRun } from '../runs.ts';
import { forgetSteps } from './steps.ts';

/**
 * Brings an asset in line with the rules in force. It was processed by some of the `earlier` ones, so a step runs
 * again only if they asked something else of it.
 */
export function realign(draft: Draft, { earlier }: { earlier: Config[] }): void {
  followTimeZone(draft, earlier);
  changeLiveToo(draft, () => !deriveAnew(draft, earlier));

  const newest = newestOf(draft);
  const { version } = newest;
  const [inputs, removed] = [inputsOf(draft), removedSteps(draft.config.customSteps, newest)];
  forgetSteps(draft, newest, removed);
  const isStricter = deriveAnew(draft, earlier);
  const isRederived = !isDeepStrictEqual(inputs, inputsOf(draft));
  const steps = version.sha256 === null ? [] : affectedSteps(draft, earlier);
  const outdated = [...steps, ...(isRederived ? outdatedSteps(draft, inputs) : [])];
  if (outdated.some(isBuiltIn)) outdated.push('mapTaxonomy');
  addSteps(newest, steps);

  // These wait for a retry, which then does the rest.
  if (version.status === 'failed' || version.status === 'cancelled' || version.error !== null) {
    const finished = newest.steps.filter(
      (step) => isFinished(step) && outdated.includes(step.name),
    );
    redo(
      draft,
      newest,
      finished.map(({ name }) => name),
    );
    if (version.status !== 'approved' || draft.asset.proposedRevision !== null) return;
  }
  // The approvals so far still count, and the live revision stays while the rest are sought.
  if (version.status === 'approved' && isStricter) version.status = 'processing';
  // What the steps find may bring the asset under a stricter rule too.
  else if (version.status === 'approved' && outdated.length > 0)
    version.stagesFloor ??= version.stages;
  if (!removed.every(isFinished) && version.runState === 'working') startRun(draft, newest);
  proceed(draft, outdated);
}

/** Derives the newest revision's path, metadata and terms, and returns whether it then needs more approval. */
function deriveAnew(draft: Draft, earlier: Config[]): boolean {
  const asked = earlier.map((config): Stage[] => stagesForNewest({ ...draft, config }));
  derive(draft);
  const [needed, given] = [stagesForNewest(draft), newestOf(draft).version.stages ?? []];
  return asksForMore(needed, given) && asked.some((stages) => asksForMore(needed, stages));
}

function affectedSteps(draft: Draft, earlier: Config[]): string[] {
  const newest = newestOf(draft);
  const now = askedOfSteps(draft);
  const before = earlier.map((config) => askedOfSteps({ ...draft, config }));
  const isChanged = (name: string): boolean =>
    before.some((asked) => !isDeepStrictEqual(asked[name], now[name]));
  // A step whose condition has ceased to hold runs again too, to take back what it returned.
  const isUndone = (name: string): boolean =>
    !isBuiltIn(name) && stepOf(newest, name)?.state === 'done';
  return Object.keys(now).filter((name) => (now[name] ? isChanged(name) : isUndone(name)));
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
    tag: isTagged && config.taxonomy.digest,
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
