import type { AssetPage, AssetView } from '../../assets/views/asset-schema.ts';
import { request } from '../api/client.ts';
import { formatBytes, joined } from '../ui/format.ts';

export type Asset = AssetView;
export type AssetList = AssetPage;

export function assetUrl({ id }: { id: string }): string {
  return `/api/assets/${encodeURIComponent(id)}`;
}

/** The URL always names a version, so that the picture on screen is the one being decided on. */
export function fileUrl(asset: { id: string; version: number }, rendition?: string): string {
  const file = rendition ? `renditions/${encodeURIComponent(rendition)}` : 'original';
  return `${assetUrl(asset)}/${file}?version=${asset.version}`;
}

export function titleOf({ metadata, name }: Asset): string {
  return typeof metadata.title === 'string' && metadata.title ? metadata.title : name;
}

export function kindOf({ name }: Asset): string {
  return /\.(\w{1,5})$/.exec(name)?.[1]?.toUpperCase() ?? 'File';
}

export function summaryOf(asset: Asset): string {
  const size = asset.width !== null && `${asset.width} × ${asset.height}`;
  return joined(kindOf(asset), size, formatBytes(asset.bytes));
}

/** Whether the pipeline is about to change it, so that it is worth asking again soon. */
export function isBusy({ status, steps, incoming, live }: Asset): boolean {
  const isToBeRemoved = !live?.isReleased && steps.at(-1)?.state === 'done';
  return (
    isToBeRemoved ||
    status === 'processing' ||
    incoming?.status === 'processing' ||
    steps.some(({ name, state }) => name !== 'approve' && state === 'running')
  );
}

export type Decision = 'approve' | 'reject';

/** The edits that are on their way, by the asset's id. */
const saving = new Map<string, Promise<Asset>>();

/** Waits for an edit that is still being saved, and includes it. */
export async function decide(asset: Asset, decision: Decision, comment = ''): Promise<Asset> {
  const { version, review } = await (saving.get(asset.id) ?? asset);
  const body = { decision, comment: comment.trim() || null, version, review };
  return request('POST', `${assetUrl(asset)}/decision`, body);
}

export interface Edit {
  set?: Record<string, unknown>;
  lists?: 'add' | 'replace';
  remove?: Record<string, unknown>;
  revert?: string[];
  addTags?: string[];
  removeTags?: string[];
  /** The values that the person saw. The edit is refused if one has changed since. */
  was?: Record<string, unknown>;
}

/** One asset's edits are sent one after another, in the order that they were made. */
export function editAsset(asset: Asset, edit: Edit): Promise<Asset> {
  const saved = Promise.resolve(saving.get(asset.id) ?? asset)
    .then(({ version, review }) =>
      request<Asset>('PATCH', `${assetUrl(asset)}/metadata`, { ...edit, version, review }),
    )
    .finally(() => saving.get(asset.id) === saved && saving.delete(asset.id));
  saving.set(asset.id, saved);
  return saved;
}

/** Loads every page of a search, after the edits that are being saved. */
export async function loadAll(filter: URLSearchParams): Promise<Asset[]> {
  await Promise.allSettled(saving.values());
  const url = `/api/assets?limit=200&countTo=1&${filter}`;
  let page = await request<AssetList>('GET', url);
  const assets = page.items;
  while (page.next) {
    page = await request<AssetList>('GET', `${url}&cursor=${page.next}`);
    assets.push(...page.items);
  }
  return assets;
}
