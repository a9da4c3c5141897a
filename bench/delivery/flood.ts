import { setTimeout as sleep } from 'node:timers/promises';
import { timed } from '../figures.ts';
import type { Stack } from '../stack.ts';

const REQUESTS = 64;
const WIDTHS = [2048, 1920, 1600, 1440];

/** How long other people wait while one visitor asks for many large AVIFs, and once that visitor has left. */
export async function flood(stack: Stack, ids: string[], photo: Buffer): Promise<object> {
  const leaving = new AbortController();
  const requests = Array.from({ length: REQUESTS }, (_, index) => {
    const query = `format=avif&width=${WIDTHS[index % WIDTHS.length]}&quality=${80 - 5 * (index >> 4)}`;
    const url = `${stack.url}/media/${ids[(index >> 2) % ids.length]}?${query}`;
    return fetch(url, { signal: leaving.signal }).catch(() => {});
  });
  const msOf = async (work: () => Promise<unknown>): Promise<number> => (await timed(work))[0];
  const shopper = async (width: number): Promise<void> => {
    const response = await fetch(`${stack.url}/media/${ids[0]}?width=${width}&format=webp`);
    if (!response.ok) throw new Error(await response.text());
    await response.arrayBuffer();
  };

  await sleep(1000);
  const meanwhile = {
    shopperMs: await msOf(() => shopper(640)),
    searchMs: await msOf(() => stack.api.searchPage()),
    uploadMs: await msOf(() => stack.upload(photo, 'meanwhile.jpg')),
  };
  leaving.abort();
  await Promise.all(requests);
  return { meanwhile, afterwards: { shopperMs: await msOf(() => shopper(720)) } };
}
