import type { Facts } from '../../processing/rules/condition.ts';
import { mapTerms } from '../../processing/taxonomy/map-terms.ts';
import { recipeOf } from '../../storage/catalog/results.ts';
import { failedChecksOf } from '../checks/checks.ts';
import { folderFor } from '../filing/folder-for.ts';
import type { Draft, Rules } from '../life-cycle/draft.ts';
import { factsOf, foundTagsOf, statedFactsOf } from '../metadata/layers.ts';
import { stepOf, type VersionRecord } from '../records/records.ts';
import { newestOf } from '../records/state.ts';
import { rulesFor, rulesThatCount, stagesOf, stagesNeeded } from './rules.ts';
import { strictest, asksForMore, openStages, type Stage } from './stages.ts';

/**
 * What the rules ask of a version. The asset remembers the most that a rule has asked of it, for as long
 * as the rules stay the same. So no change to its file or its metadata gets it through with less approval.
 */
export function stagesByRule(draft: Draft, record: VersionRecord): Stage[] {
  const { asset } = record;
  const rules = rulesFor(draft.config, record);
  const states = [factsOf(record), ...factsWithoutEdits(draft, record)];
  // Automatic rules are left out, because a feed's setting adds or removes those.
  const rulesHash = recipeOf(
    'rules',
    rules.filter(({ auto }) => !auto),
  );
  const isSame = (asset.mostAsked?.rulesHash ?? rulesHash) === rulesHash;
  const earlier = (isSame && asset.mostAsked?.stages) || [];
  const matching = states.flatMap((facts) => rulesThatCount(rules, facts));
  const stages = strictest(earlier, ...matching.map(stagesOf));
  if (asksForMore(stages, earlier) || (asset.mostAsked && asset.mostAsked.rulesHash !== rulesHash))
    asset.mostAsked = { rulesHash, stages };
  return strictest(...states.map((facts) => stagesNeeded(rules, facts, lacksTags(record))), stages);
}

/** What the rules ask of the newest revision as it is, whatever they have asked of the asset before. */
export function stagesForNewest(draft: Draft): Stage[] {
  const newest = newestOf(draft);
  const hasFailed = failedChecksOf(draft.config, newest).some(({ isUnmade }) => !isUnmade);
  const byRule = stagesNeeded(rulesFor(draft.config, newest), factsOf(newest), lacksTags(newest));
  return strictest(byRule, openStages(hasFailed ? 1 : 0));
}

/** One approval is never too few here, since the person who has changed the asset could give it. */
export function needsMoreThan(draft: Draft, given: Stage[] | null): boolean {
  return asksForMore(stagesForNewest(draft), strictest(given, openStages(1)));
}

function lacksTags(record: VersionRecord): boolean {
  return stepOf(record, 'tag')?.deferred === 1;
}

/** For a version that was edited before its first review: what the rules would have seen without the edits. */
function factsWithoutEdits({ config }: Rules, { asset: edited, version }: VersionRecord): Facts[] {
  if (version.stages !== null || version.stagesFloor === null) return [];
  const asset = { ...edited, edits: {}, placement: null };
  const facts = factsOf({ asset, version });
  const { terms } = mapTerms(
    config.taxonomy,
    { tags: foundTagsOf(version), metadata: facts.metadata },
    config.mapping,
  );
  const folder = folderFor(config, asset, version.folder, statedFactsOf({ asset, version }));
  return [{ ...facts, terms, folder }];
}
