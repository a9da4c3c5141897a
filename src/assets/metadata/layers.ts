import { feedOf } from '../../storage/catalog/feed-of.ts';
import { fieldValue, type Json, type Metadata } from '../../platform/metadata.ts';
import type { Facts } from '../../processing/rules/condition.ts';
import type { Tag } from '../../processing/tagging/tagger.ts';
import type { Asset, Version } from '../../storage/catalog/tables.ts';

interface Layered {
  asset: Pick<Asset, 'edits' | 'path'> & Partial<Pick<Asset, 'space'>>;
  version: Pick<
    Version,
    | 'name'
    | 'type'
    | 'width'
    | 'height'
    | 'bytes'
    | 'terms'
    | 'tagging'
    | 'stepOutputs'
    | 'described'
    | LayerColumn
  >;
}

type LayerColumn =
  'derived' | 'ruled' | 'carried' | 'embedded' | 'sidecar' | 'lookedUp' | 'supplied';

/** The metadata sources in rising precedence, from the model's guesses to a person's edits. */
function layersOf({ asset, version }: Layered): Record<string, Metadata> {
  const {
    tagging,
    derived,
    ruled,
    carried,
    embedded,
    sidecar,
    lookedUp: lookup,
    supplied,
  } = version;
  const stated = {
    carried,
    embedded,
    sidecar,
    lookup,
    supplied,
    ...stepLayersOf(version),
    edited: asset.edits,
  };
  // The end of a licence is the expiry, unless one of the sources above it states another.
  const licenseEnd = Object.values(stated)
    .map((layer) => fieldValue(layer, 'licenseEndDate'))
    .findLast((value) => value !== undefined);
  return {
    model: { altText: tagging?.description ?? version.described },
    derived: { ...derived, ...ruled },
    license: licenseEnd ? { expiresAt: licenseEnd } : {},
    ...stated,
  };
}

function stepLayersOf({ stepOutputs }: Layered['version']): Record<string, Metadata> {
  return Object.fromEntries(stepOutputs.map(({ step, metadata }) => [`step ${step}`, metadata]));
}

/** A version's metadata, merged from all sources. */
export function metadataOf(record: Layered): Metadata {
  return merge(Object.values(layersOf(record)));
}

/** Whether another source has given the alt text or removed it, so that `describe` has no say. */
export function isAltTextStated(record: Layered): boolean {
  const { model = {}, ...others } = layersOf({
    ...record,
    version: { ...record.version, described: null },
  });
  return (
    model.altText !== null ||
    Object.values(others).some((layer) => fieldValue(layer, 'altText') !== undefined)
  );
}

export function sourcesOf(record: Layered): { field: string; value: Json; source: string }[] {
  const layers = Object.entries(layersOf(record));
  return Object.entries(metadataOf(record)).map(([field, value]) => {
    const [source = ''] =
      layers.findLast(([, layer]) => fieldValue(layer, field) !== undefined) ?? [];
    return { field, value, source };
  });
}

/** The tags of the model and of custom steps. If two have one label, the first stands. */
export function foundTagsOf({ tags, stepOutputs }: Version): Tag[] {
  const found = [...tags];
  for (const { step: source, tags: own } of stepOutputs) {
    for (const tag of own)
      if (!found.some(({ label, term }) => label === tag.label && (!tag.term || term === tag.term)))
        found.push({ ...tag, source });
  }
  return found;
}

/** Those tags, as people have corrected them. */
export function tagsOf({
  asset,
  version,
}: {
  asset: Pick<Asset, 'tagEdits'>;
  version: Version;
}): Tag[] {
  const { added = [], removed = [] } = asset.tagEdits ?? {};
  const kept = foundTagsOf(version).filter(
    ({ label }) => !removed.includes(label) && !added.includes(label),
  );
  return [...added.map((label) => ({ label, confidence: 1, source: 'person' })), ...kept];
}

/**
 * The facts from supplied, looked-up, custom steps' and edited metadata. Embedded metadata is left out, because it
 * has not been read yet when the asset is filed.
 */
export function statedFactsOf(record: Layered): Facts {
  const { asset, version } = record;
  const metadata = merge([
    version.lookedUp,
    version.supplied,
    ...Object.values(stepLayersOf(version)),
    asset.edits,
  ]);
  return { name: version.name, type: version.type, metadata, ...whereaboutsOf(asset) };
}

export function factsOf(record: Layered): Facts {
  const { name, type, terms, width, height, bytes } = record.version;
  const measures = { width, height, bytes };
  return {
    name,
    type,
    terms,
    measures,
    metadata: metadataOf(record),
    ...whereaboutsOf(record.asset),
  };
}

function whereaboutsOf({ path, space = '' }: Layered['asset']): Pick<Facts, 'folder' | 'feed'> {
  return { folder: folderOf(path), feed: feedOf({ space }) };
}

export function folderOf(path: string | null): string | null {
  return path === null ? null : path.slice(0, path.lastIndexOf('/')) || '/';
}

/** Later layers win, and field names match case-insensitively. A null removes the field. */
export function merge(layers: Metadata[]): Metadata {
  const [fields, spellings] = [new Map<string, Json>(), new Map<string, string>()];
  for (const layer of layers) {
    const added: string[] = [];
    for (const [name, value] of Object.entries(layer)) {
      const earlier = spellings.get(name.toLowerCase());
      fields.set(earlier ?? name, value);
      if (earlier === undefined) added.push(name);
    }
    for (const name of added) spellings.set(name.toLowerCase(), name);
  }
  return Object.fromEntries([...fields].filter(([, value]) => value !== null));
}
