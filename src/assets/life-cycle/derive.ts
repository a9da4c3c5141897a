import { basename } from 'node:path/posix';
import { isDeepStrictEqual } from 'node:util';
import type { Metadata } from '../../platform/metadata.ts';
import { questionFor } from '../../processing/lookup/lookup.ts';
import { applyBusinessRules } from '../../processing/rules/business-rules.ts';
import { mapTerms } from '../../processing/taxonomy/map-terms.ts';
import { missingMeasures, titleOf } from '../checks/checks.ts';
import { folderFor } from '../filing/folder-for.ts';
import { candidatePaths } from '../filing/names.ts';
import { statedFactsOf, factsOf, tagsOf, metadataOf } from '../metadata/layers.ts';
import type { VersionRecord } from '../records/records.ts';
import { isBuiltIn } from '../steps/custom-steps.ts';
import { renditionsFor } from '../steps/renditions.ts';
import { outdatedByEdit } from '../steps/step-outputs.ts';
import type { Draft, Rules } from './draft.ts';
import { newestOf } from '../records/state.ts';

// What follows from a revision and its file by the rules alone. A step or an edit works it out in its
// own transaction.

function extensionIn(path: string | null): string | undefined {
  return /\.((?:tar\.)?[^./]+)$/.exec(path?.toLowerCase() ?? '')?.[1];
}

/** Gives the asset the first of these paths that is free. No bytes move. */
export function takePath({ asset, takenPaths }: Draft, candidates: string[]): void {
  const free = candidates.filter((path) => !takenPaths.includes(path));
  // An asset keeps its suffix even after the plain name becomes free, so links to it keep working. It
  // also keeps it in another folder, or two assets of one name could swap their names.
  const own = candidates.findIndex((path) => basename(path) === basename(asset.path ?? ''));
  const path = candidates.slice(Math.max(0, own)).find((each) => free.includes(each));
  if (!path) throw new Error(`Every path for this asset is taken: ${candidates.join(', ')}`);
  asset.path = path;
}

/** `extensions` are those that fit the file's type. By default the path keeps its own. */
export function refile(
  draft: Draft,
  extensions = [extensionIn(draft.asset.path) ?? []].flat(),
): void {
  const record = newestOf(draft);
  const { asset, version } = record;
  const folder = folderFor(draft.config, asset, version.folder, statedFactsOf(record));
  takePath(
    draft,
    candidatePaths(folder, asset.placement?.name ?? version.name, extensions, asset.id),
  );
}

/** The metadata that the business rules give. */
export function ruledFor(
  { config }: Rules,
  { asset, version }: Omit<VersionRecord, 'steps'>,
): Metadata {
  const facts = factsOf({ asset, version: { ...version, ruled: {} } });
  return applyBusinessRules(config.businessRules, facts);
}

export function applyRules(draft: Draft): void {
  const newest = newestOf(draft);
  newest.version.ruled = ruledFor(draft, newest);
}

export function remapTerms(draft: Draft): void {
  const record = newestOf(draft);
  const evidence = { tags: tagsOf(record), metadata: metadataOf(record) };
  const { terms, unmappedTags } = mapTerms(draft.config.taxonomy, evidence, draft.config.mapping);
  Object.assign(record.version, { terms, unmappedTags });
}

/** Derives all that can be derived so far. The steps that are still to come do the rest. */
export function derive(draft: Draft, { keepsPath = false } = {}): void {
  const { asset, version } = newestOf(draft);
  if (!keepsPath && (asset.placement ?? (asset.path && version.type))) refile(draft);
  if (!version.derived.processedAt) return;
  applyRules(draft);
  remapTerms(draft);
}

/** What the steps that need a worker read from a revision. */
export interface Inputs {
  arrival: number;
  extension: string | undefined;
  enrich: unknown;
  lookup: unknown;
  tag: unknown;
}

export function inputsOf(draft: Draft): Inputs {
  const record = newestOf(draft);
  const { asset, version } = record;
  const { lookup, renditions } = draft.config;
  return {
    arrival: version.arrival,
    tag: missingMeasures(draft.config, record).includes('matchesTitle') && titleOf(record),
    extension: extensionIn(asset.placement?.name ?? version.name),
    enrich: [renditionsFor(renditions, statedFactsOf(record)), version.sidecarSha256],
    lookup:
      lookup && questionFor(lookup, factsOf({ asset, version: { ...version, lookedUp: {} } })),
  };
}

/** The steps to run again because the revision has changed since it had those inputs. */
export function outdatedSteps(draft: Draft, before: Inputs): string[] {
  const after = inputsOf(draft);
  // Only the file can tell which extensions fit it.
  const isRenamed = ![before.extension, extensionIn(draft.asset.path)].includes(after.extension);
  const outdated = [
    ...(isRenamed ? ['move'] : []),
    ...(['enrich', 'lookup'] as const).filter(
      (step) => !isDeepStrictEqual(before[step], after[step]),
    ),
    ...(after.tag && after.tag !== before.tag ? ['tag'] : []),
    ...outdatedByEdit(draft.config.customSteps, newestOf(draft)),
  ];
  return outdated.some(isBuiltIn) ? [...outdated, 'mapTaxonomy'] : outdated;
}
