import type { AssetPage, AssetView } from '../../assets/views/asset-schema.ts';
import { chunks } from '../../platform/chunks.ts';
import { request } from '../api/client.ts';
import type { AssetUrl } from '../api/routes.ts';
import { formatBytes, joined } from '../ui/format.ts';

export type Asset = AssetView;
export type AssetList = AssetPage;

export function assetUrl({ id }: { id: string }): AssetUrl {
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
export function isBusy({ status, steps, incoming, availability }: Asset): boolean {
  const isToBeRemoved = availability !== 'public' && steps.at(-1)?.state === 'done';
  return (
    isToBeRemoved ||
    status === 'processing' ||
    incoming?.status === 'processing' ||
    steps.some(({ name, state }) => name !== 'approve' && state === 'running')
  );
}

/** Loads every page of a search. */
export async function loadAll(filter: URLSearchParams): Promise<Asset[]> {
  const url = `/api/assets?limit=200&countTo=1&${filter}` as const;
  let page = await request('GET', url);
  const assets = page.items;
  while (page.next) {
    page = await request('GET', `${url}&cursor=${page.next}`);
    assets.push(...page.items);
  }
  return assets;
}

/** As many ids as fit in a URL that every proxy takes. */
export const IDS_A_REQUEST = 80;

/** Loads assets as they are now. Those that have been deleted, or moved out of reach, are left out. */
export async function loadByIds(ids: string[]): Promise<Map<string, Asset>> {
  const assets: Asset[] = [];
  for (const some of chunks(ids, IDS_A_REQUEST))
    assets.push(...(await loadAll(new URLSearchParams(some.map((id) => ['ids', id])))));
  return new Map(assets.map((asset) => [asset.id, asset]));
}
