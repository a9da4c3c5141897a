import { isDeepStrictEqual } from 'node:util';
import { changesBetween, type Change } from '../../assets/approval/changes.ts';
import { asksForMore } from '../../assets/approval/stages.ts';
import type { ChangeOfRules } from '../../assets/life-cycle/events/realign.ts';
import { MODEL_MEASURES } from '../../assets/checks/config.ts';
import { galleryKeysOf } from '../../assets/galleries/membership.ts';
import { transition } from '../../assets/life-cycle/transition.ts';
import { folderOf, metadataOf } from '../../assets/metadata/layers.ts';
import { isFinished, stepOf } from '../../assets/records/records.ts';
import { newestOf, pick, recordAt, type AssetState } from '../../assets/records/state.ts';
import { availability } from '../../assets/release/availability.ts';
import { publicMetadataOf } from '../../assets/release/released.ts';
import { placeOf, type TargetConfig } from '../../outlets/publishing/config.ts';
import type { Metadata } from '../../platform/metadata.ts';
import { matches } from '../../processing/rules/condition.ts';
import { now } from '../../storage/catalog/catalog.ts';
import type { Config } from '../services.ts';
import { NEW_RULES, RULE_KEYS } from './rule-sets.ts';

/** What new rules can do to an asset, and how a plan says so. */
export const CONSEQUENCES = {
  moved: 'move',
  retagged: 'gain or lose terms',
  relabelled: 'get other metadata',
  needRenditions: 'need renditions',
  needSteps: 'need other steps',
  failChecks: 'fail a check',
  rejected: 'are rejected',
  needApprovals: 'need more approvals',
  approved: 'need no more approvals',
  rescheduled: 'get another expiry or embargo',
  regrouped: 'join or leave a gallery',
  published: 'are published',
  republished: 'are published anew',
  removed: 'are removed from a target',
} as const;
export type Consequence = keyof typeof CONSEQUENCES;

export interface Impact {
  /** Each consequence, with how the asset is before and after. */
  consequences: Partial<Record<Consequence, Omit<Change, 'field'>>>;
  steps: string[];
  /** The checks that it newly fails. */
  checks: string[];
  /** The targets to bring up to date. */
  targets: string[];
  /** The galleries whose lists change. */
  galleries: string[];
  isChanged: boolean;
}

/** Whether any asset could be out of line. A feed's sources and the hub's form concern only what is to come. */
export function concernsAssets(config: Config, earlier: Config[]): boolean {
  const essenceOf = (rules: Config): unknown => [
    RULE_KEYS.filter((key) => !['feeds', 'hub', 'expiryNotice', 'spotChecks'].includes(key)).map(
      (key) => rules[key],
    ),
    [...rules.feeds].map(([name, feed]) => [name, pick(feed, ['folder', 'approval', 'publish'])]),
    rules.taxonomy.digest,
  ];
  return earlier.some((rules) => !isDeepStrictEqual(essenceOf(rules), essenceOf(config)));
}

/** Whether pictures have to be scored again: for other terms, or for a check that needs the model. */
export function concernsScores(config: Config, earlier: Config[]): boolean {
  const essenceOf = ({ taxonomy, mapping, checks }: Config): unknown => [
    taxonomy.digest,
    mapping.oneOf,
    [...checks.values()].filter(({ require }) =>
      MODEL_MEASURES.some((it) => require.quality?.[it]),
    ),
  ];
  return earlier.some((rules) => !isDeepStrictEqual(essenceOf(rules), essenceOf(config)));
}

/** Works out what bringing an asset in line would do, by the very transition that does it. */
export function impactOn(
  before: AssetState,
  config: Config,
  change: ChangeOfRules & { earlier: Config[] },
): Impact {
  const earlier: Config[] = change.earlier;
  const occasion = { now: now(), actor: NEW_RULES };
  const { state: after } = transition(before, { type: 'realign', ...change }, { config }, occasion);
  const [was, is] = [newestOf(before), newestOf(after)];
  const consequences: Impact['consequences'] = {};
  const compare = (name: Consequence, of: (state: AssetState) => Change['from']): void => {
    const [from, to] = [of(before), of(after)];
    if (!isDeepStrictEqual(from, to)) consequences[name] ??= { from, to };
  };
  compare('moved', ({ asset }) => asset.path);
  compare('moved', ({ snapshot }) => snapshot?.path ?? null);
  compare('retagged', (state) => newestOf(state).version.terms);
  compare('retagged', ({ snapshot }) => snapshot?.terms ?? null);
  compare('rescheduled', ({ snapshot }) =>
    snapshot ? pick(snapshot, ['embargoUntil', 'expiresAt']) : null,
  );
  const fields = changesBetween(metadataOf(was), metadataOf(is));
  if (fields.length > 0)
    consequences.relabelled = { from: sideOf(fields, 'from'), to: sideOf(fields, 'to') };

  const steps = is.steps
    .filter((step) => !isFinished(step) && !['approve', 'mapTaxonomy'].includes(step.name))
    .filter(({ name }) => isFinished(stepOf(was, name) ?? { state: 'done' }))
    .map(({ name }) => name);
  for (const name of steps) {
    const kind = name === 'enrich' || name === 'transcode' ? 'needRenditions' : 'needSteps';
    consequences[kind] = { from: null, to: steps };
  }
  const caught = is.version.failedChecks.filter(
    ({ name, isUnmade }) =>
      !isUnmade && !was.version.failedChecks.some((it) => it.name === name && !it.isUnmade),
  );
  if (caught.length > 0)
    consequences.failChecks = {
      from: null,
      to: caught.map(({ name, reason }) => `${name}: ${reason}`).join(' '),
    };
  if (was.version.status !== 'rejected' && is.version.status === 'rejected')
    consequences.rejected = { from: reviewOf(before), to: 'rejected' };
  const isSentBack = was.version.status === 'approved' && is.version.status !== 'approved';
  const hasStages = was.version.stages && is.version.stages;
  if (isSentBack || (hasStages && asksForMore(is.version.stages ?? [], was.version.stages ?? [])))
    consequences.needApprovals = { from: reviewOf(before), to: reviewOf(after) };
  if (was.version.status === 'awaiting_approval' && is.version.status === 'approved')
    consequences.approved = { from: reviewOf(before), to: reviewOf(after) };

  const galleries: string[] = [];
  const live = before.snapshot;
  if (live && availability(before, occasion.now) === 'public') {
    const keysBy = (rules: Config): string[] => galleryKeysOf(rules, live.metadata);
    const shownBy = (rules: Config): Metadata => publicMetadataOf(live, rules.publicFields);
    const others = earlier.map(keysBy).filter((keys) => !isDeepStrictEqual(keys, keysBy(config)));
    if (others.length > 0) consequences.regrouped = { from: others.flat(), to: keysBy(config) };
    const showsOtherFields = earlier.some((it) => !isDeepStrictEqual(shownBy(it), shownBy(config)));
    if (others.length > 0 || showsOtherFields)
      galleries.push(...new Set([...others.flat(), ...keysBy(config)]));
  }

  const targets: string[] = [];
  for (const [name, target] of config.publish) {
    const wanted = onTarget(after, config, name);
    const had = earlier.map((rules) => onTarget(before, rules, earlierName(rules, name, target)));
    const other = had.findLast((each) => !isDeepStrictEqual(each, wanted));
    const getsRenditions = wanted && consequences.needRenditions && 'renditions' in wanted;
    if (other === undefined && !getsRenditions) continue;
    targets.push(name);
    const kind = !wanted ? 'removed' : had.some(Boolean) ? 'republished' : 'published';
    const changes = changesBetween(other ?? wanted ?? {}, wanted ?? {});
    consequences[kind] =
      kind === 'republished'
        ? { from: sideOf(changes, 'from'), to: sideOf(changes, 'to') }
        : { from: wanted ? null : name, to: wanted ? name : null };
  }
  return {
    consequences,
    steps,
    checks: caught.map(({ name }) => name),
    targets,
    galleries,
    isChanged: !isDeepStrictEqual(before, after),
  };
}

/** A target that was renamed is known by its place. */
function earlierName({ publish }: Config, name: string, target: TargetConfig): string {
  if (publish.has(name)) return name;
  return [...publish].find(([, each]) => placeOf(each) === placeOf(target))?.[0] ?? name;
}

function sideOf(changes: Change[], side: 'from' | 'to'): Metadata {
  return Object.fromEntries(changes.map((change) => [change.field, change[side]]));
}

function reviewOf(state: AssetState): string {
  const { status, stages } = newestOf(state).version;
  if (status === 'processing') return 'a stricter review';
  const needed = (stages ?? []).map(
    ({ approvers, group }) => `${approvers} of ${group ?? 'anyone'}`,
  );
  return status === 'awaiting_approval' ? `waits for ${needed.join(', then ')}` : status;
}

/** All that decides an asset's files on a target, or null if it is not to be there. */
function onTarget(state: AssetState, config: Config, name: string): Metadata | null {
  const { snapshot, asset } = state;
  const [target, live] = [config.publish.get(name), recordAt(state, snapshot?.arrival)?.version];
  if (!target || !snapshot || !live || availability(state, now()) !== 'public') return null;
  const { path, metadata } = snapshot;
  const measures = pick(live, ['width', 'height', 'bytes']);
  const facts = {
    name: snapshot.name,
    type: live.type,
    metadata,
    measures,
    folder: folderOf(path),
  };
  if (!matches(pick(target, ['folder', 'metadata']), facts)) return null;
  const isDeferred = target.defer || config.feeds.get(asset.space)?.publish === 'defer';
  const isOut = state.publications.some(
    // Its publications take a renamed target's name only once the rules are in force.
    (it) => (it.target === name || !config.publish.has(it.target)) && it.published !== null,
  );
  if (isDeferred && !isOut) return null;
  return {
    path,
    fields: publicMetadataOf(snapshot, target.fields ?? config.publicFields),
    keepPosition: target.keepPosition ?? config.keepPosition,
    place: placeOf(target),
    ...filesOn(target),
  };
}

function filesOn(target: TargetConfig): Metadata {
  if (target.type === 'aem') return { root: target.root };
  const { original, json, renditions } = target;
  return {
    original,
    json,
    ...(renditions.length > 0 && { renditions }),
    ...(target.type === 's3' && { maxAge: target.maxAge }),
  };
}
