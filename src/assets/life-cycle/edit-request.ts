import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { metadataSchema } from '../../platform/metadata-schema.ts';
import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import { shortText, check } from '../../platform/validation.ts';
import { foldCase } from '../../processing/rules/fold-case.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import { expectedVersionFields } from '../records/expected-version.ts';
import type { VersionRecord } from '../records/records.ts';
import type { Config } from '../services.ts';
import { checkedFields } from '../metadata/known-fields.ts';
import { tagsOf, metadataOf, foundTagsOf } from '../metadata/layers.ts';
import { withListsEdited, checkedRemovals } from '../metadata/list-edits.ts';

export const editSchema = z.strictObject({
  set: metadataSchema.default({}).describe('A null hides the field, whatever else gives it'),
  lists: z
    .enum(['add', 'replace'])
    .optional()
    .describe(
      'What `set` does to a list. By default a job adds, and an edit of one asset replaces',
    ),
  remove: metadataSchema.optional().describe('The items to take out of each list'),
  revert: z.array(z.string()).default([]).describe('Fields whose edits are to be forgotten'),
  tags: z.array(shortText(200)).max(200).optional().describe('The whole list, as corrected'),
  addTags: z.array(shortText(200)).max(200).optional(),
  removeTags: z.array(shortText(200)).max(200).optional(),
  was: metadataSchema
    .optional()
    .describe('The values that you saw. Refused if one has changed since'),
  ...expectedVersionFields,
});
export type Edit = z.output<typeof editSchema>;

type Edited = Omit<VersionRecord, 'steps'>;

/** Tags match whatever their letter case, as they do in a search. */
function isAmong(labels: string[], label: string): boolean {
  return labels.some((other) => foldCase(other) === foldCase(label));
}

/** Turns a whole list of tags into what it adds and removes, so that it can apply to two revisions. */
export function withTagsAsChanges(
  { tags, addTags = [], removeTags = [], ...edit }: Edit,
  shown: Edited,
): Edit {
  const labels = tagsOf(shown).map(({ label }) => label);
  const kept = (tags ?? labels).filter((label) => !isAmong(removeTags, label));
  const dropped = labels.filter((label) => !kept.includes(label));
  return {
    ...edit,
    addTags: [
      ...kept.filter((label) => !labels.includes(label) || isAmong(dropped, label)),
      ...addTags,
    ],
    removeTags: [...dropped, ...removeTags],
  };
}

/** An asset's edits once this one is among them. Its values are checked. */
export function editsAfter(
  { hub, timeZone, mapping }: Config,
  { asset, version }: Edited,
  { set: written, lists, remove = {}, revert, addTags = [], removeTags = [] }: Edit,
): Pick<Asset, 'edits' | 'tagEdits'> {
  const present = { ...asset.edits, ...metadataOf({ asset, version }) };
  const editsWithout = (fields: string[]): Metadata => {
    const names = new Set(fields.map((name) => name.toLowerCase()));
    return Object.fromEntries(
      Object.entries(asset.edits).filter(([name]) => !names.has(name.toLowerCase())),
    );
  };
  const set = withListsEdited(
    { asset: { ...asset, edits: editsWithout(revert) }, version },
    {
      set: checkedFields(written, hub.uploadForm, timeZone, present),
      remove: checkedRemovals(remove, hub.uploadForm),
      adds: lists === 'add',
    },
  );
  const labels = tagsOf({ asset, version }).map(({ label }) => label);
  const tags = labels.filter((label) => !isAmong(removeTags, label));
  for (const label of addTags) if (!isAmong(tags, label)) tags.push(label);
  // A tag that the model was too unsure of to make it a term becomes the person's own.
  const confirmed = foundTagsOf(version)
    .filter(({ label, confidence }) => confidence < mapping.threshold && isAmong(addTags, label))
    .map(({ label }) => label);
  return {
    edits: check(metadataSchema, { ...editsWithout([...revert, ...Object.keys(set)]), ...set }),
    tagEdits:
      addTags.length + removeTags.length > 0
        ? correctionsTo({ asset, version }, tags, confirmed)
        : asset.tagEdits,
  };
}

export function requireUnchanged(metadata: Metadata, was: Metadata = {}): void {
  for (const [field, seen] of Object.entries(was)) {
    const current = fieldValue(metadata, field) ?? null;
    if (isDeepStrictEqual(current, seen)) continue;
    const news =
      current === null
        ? 'removed it'
        : `changed it to "${textsOf(current).join(', ').slice(0, 200)}"`;
    throw new Refusal(
      'conflict',
      `Since you looked at ${field}, someone has ${news}. Your change was not saved.`,
    );
  }
}

/**
 * Tag edits are stored as additions and removals, so that a later model's new tags still appear. Earlier ones
 * stand even if the model has learned from them since, because it may judge the next version differently.
 */
function correctionsTo(
  { asset, version }: Edited,
  wanted: string[],
  confirmed: string[],
): Asset['tagEdits'] {
  const earlier = asset.tagEdits ?? { added: [], removed: [] };
  const found = foundTagsOf(version).map(({ label }) => label);
  const added = [...new Set(wanted)].filter(
    (label) => earlier.added.includes(label) || confirmed.includes(label) || !found.includes(label),
  );
  const removed = [...new Set([...earlier.removed, ...found])].filter(
    (label) => !wanted.includes(label),
  );
  return added.length + removed.length > 0 ? { added, removed } : null;
}
