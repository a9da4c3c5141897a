import type { ReadOptions } from '../../processing/fetching/servers/file-servers.ts';
import type { Feed, Source } from '../feeds/config.ts';

/** How long a file must be unchanged by default, where files are seen while they are arriving. */
export const USUAL_STABLE_MS = 10_000;

/** How a feed's files are reached. A file of no one source waits as long as the least patient does. */
export function accessOf(
  feed: Feed,
  source?: Source,
): Required<Pick<ReadOptions, 'credentials' | 'stableMs'>> {
  const waits = (source ? [source] : feed.sources).map((it) => it.stableFor ?? USUAL_STABLE_MS);
  return { credentials: feed.credentials, stableMs: Math.min(...waits) };
}
