import { request } from '../api/client.ts';
import type { Asset } from '../assets/asset.ts';
import { termUrl, type Verdict } from './terms.ts';

/** Few, because each round of marks makes the next suggestions better. */
const SUGGESTED = 12;
const FOUND = 48;

export interface Search {
  by: 'q' | 'looksLike';
  text: string;
}

/** A grid of pictures to judge. */
export interface Candidates {
  assets: Asset[];
  from: 'name' | 'examples' | 'search';
  /** What had been said of them when they were fetched. */
  verdicts: Record<string, Verdict>;
}

export async function suggest(path: string): Promise<Candidates> {
  const [{ items }, { examples }] = await Promise.all([
    request('GET', `${termUrl(path)}/suggestions?limit=${SUGGESTED}`),
    request('GET', termUrl(path)),
  ]);
  return { assets: items, from: examples > 0 ? 'examples' : 'name', verdicts: {} };
}

/** Unlike suggestions, a search also finds what has been judged. */
export async function find(path: string, { by, text }: Search): Promise<Candidates> {
  const assets = await assetsWith([[by, text]]);
  const ids = assets.map(({ id }) => ['ids', id]);
  const verdicts: Candidates['verdicts'] = {};
  for (const is of assets.length > 0 ? [true, false] : []) {
    const marked = await assetsWith([[is ? 'exampleOf' : 'counterExampleOf', path], ...ids]);
    for (const { id } of marked) verdicts[id] = is;
  }
  return { assets, from: 'search', verdicts };
}

async function assetsWith(filters: string[][]): Promise<Asset[]> {
  const url = `/api/assets?limit=${FOUND}&countTo=1&${new URLSearchParams(filters)}` as const;
  return (await request('GET', url)).items;
}
