import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../platform/errors.ts';
import { fieldValue, textsOf, type Json, type Metadata } from '../../platform/metadata.ts';
import { foldCase } from '../../processing/rules/fold-case.ts';
import type { FormField } from '../access/config.ts';
import type { VersionRecord } from '../records/records.ts';
import { knownFieldCalled } from './known-fields.ts';
import { metadataOf } from './layers.ts';

interface ListEdits {
  set: Metadata;
  /** The items to take out of each list. */
  remove: Metadata;
  /** Whether the values in `set` join the lists, or replace them. */
  adds: boolean;
}

/**
 * Works out the whole value of each field that an edit changes. A list that would stay the same is
 * left out, so that it goes on following its source.
 */
export function withListsEdited(
  record: Omit<VersionRecord, 'steps'>,
  { set, remove, adds }: ListEdits,
): Metadata {
  const current = metadataOf(record);
  const isAdded = (field: string): boolean => {
    const given = fieldValue(set, field) ?? null;
    return adds && given !== null && isList(field, given, fieldValue(current, field));
  };
  const whole = Object.entries(set).filter(([field]) => !isAdded(field));
  const fields = [...Object.keys(set).filter(isAdded), ...Object.keys(remove)];

  const lists = unique(fields).flatMap((field): [string, Json][] => {
    // A field that the edit replaces or hides keeps nothing that could be removed.
    if (!isAdded(field) && fieldValue(set, field) !== undefined) return [];
    requireKnownList(record, field);
    const before = itemsOf(field, fieldValue(current, field));
    const removed = new Set(itemsOf(field, fieldValue(remove, field)).map(keyOf));
    const after = unique([
      ...before.filter((item) => !removed.has(keyOf(item))),
      ...itemsOf(field, fieldValue(set, field)),
    ]);
    if (isDeepStrictEqual(after, unique(before))) return [];
    return [[field, after.length > 0 ? after : null]];
  });
  return Object.fromEntries([...whole, ...lists]);
}

/** Gives known fields their proper names. An item need not be valid to be removed. */
export function checkedRemovals(remove: Metadata, form: FormField[]): Metadata {
  const entries = Object.entries(remove).map(([written, items]) => {
    const known = knownFieldCalled(written, form);
    if (isList(known?.name ?? written, [], undefined))
      return [known?.name ?? written, items] as const;
    throw new Refusal('invalid', `${known?.label} is not a list. To remove its value, hide it.`);
  });
  return Object.fromEntries(entries);
}

/** A field that Millrace does not define is a list if it has one, or is given one. */
function isList(field: string, given: Json, current: Json | undefined): boolean {
  const type = knownFieldCalled(field, [])?.type;
  return type ? type === 'list' : Array.isArray(given) || Array.isArray(current);
}

/** An edit overrides the file's own list, so one that is made too early would hide that list. */
function requireKnownList({ asset, version }: Omit<VersionRecord, 'steps'>, field: string): void {
  const stated = [asset.edits, version.supplied].map((layer) => fieldValue(layer, field));
  if (version.derived.processedAt || stated.some((value) => value !== undefined)) return;
  throw new Refusal(
    'conflict',
    `The file has not been read yet, so its ${field} cannot be added to or removed from. Try again when it has been processed.`,
  );
}

/** A spreadsheet gives keywords as one text. A name, such as "Doe, Jane", is not split. */
function itemsOf(field: string, value: Json | undefined): Json[] {
  if (typeof value === 'string' && field.toLowerCase() === 'keywords')
    return textsOf(value.split(/[,;|]/));
  return [value ?? []].flat().filter((item) => item !== '');
}

function keyOf(item: Json): string {
  return foldCase(typeof item === 'string' ? item.trim() : JSON.stringify(item));
}

function unique<Item extends Json>(items: Item[]): Item[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}
