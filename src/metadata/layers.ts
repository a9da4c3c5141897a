import type { Asset, Version } from '../catalog/tables.ts';
import type { Facts } from '../rules/condition.ts';
import type { Json, Metadata } from './metadata.ts';

interface Layered {
  asset: Pick<Asset, 'edits' | 'path'>;
  version: Version;
}

/** All that is known of a version, from what a machine guessed up to what a person typed. */
export function metadataOf({ asset, version }: Layered): Metadata {
  const { tagging, derived, embedded, sidecar, lookedUp, supplied } = version;
  const described = { altText: tagging?.description ?? null };
  return merge([described, derived, embedded, sidecar, lookedUp, supplied, asset.edits]);
}

/** What was said about the file, leaving out what is in it, which is unread when it is filed. */
export function statedFactsOf(record: Layered): Facts {
  const { asset, version } = record;
  const metadata = merge([version.lookedUp, version.supplied, asset.edits]);
  return { name: version.name, type: version.type, metadata, folder: folderOf(asset.path) };
}

export function factsOf(record: Layered): Facts {
  const { name, type, terms } = record.version;
  return { name, type, terms, metadata: metadataOf(record), folder: folderOf(record.asset.path) };
}

export function folderOf(path: string | null): string | null {
  return path === null ? null : path.slice(0, path.lastIndexOf('/')) || '/';
}

/** Later layers win, also over a name in another letter case. A null removes the field. */
export function merge(layers: Metadata[]): Metadata {
  const fields = new Map<string, Json>();
  for (const layer of layers) {
    const lower = new Map([...fields.keys()].map((name) => [name.toLowerCase(), name]));
    for (const [name, value] of Object.entries(layer)) {
      fields.set(lower.get(name.toLowerCase()) ?? name, value);
    }
  }
  return Object.fromEntries([...fields].filter(([, value]) => value !== null));
}
