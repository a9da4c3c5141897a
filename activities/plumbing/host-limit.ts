import { randomInt } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';

/** How many downloads this worker has under way, by feed and host. */
const downloads = new Map<string, number>();

/**
 * Limits concurrent downloads from a host. An import already keeps first attempts within the limit,
 * but many retries can fall due at once.
 */
export async function withinHostLimit<Result>(
  host: string,
  limit: number,
  download: () => Promise<Result>,
): Promise<Result> {
  const underWay = downloads.get(host) ?? 0;
  if (underWay >= limit) {
    // Temporal retries later, since waiting here would hold a worker slot and use up the timeout.
    const message = `${limit} downloads from this host are under way, so this one is put off.`;
    throw ApplicationFailure.create({
      type: 'HostBusy',
      message,
      nextRetryDelay: randomInt(1000, 10_000),
    });
  }
  downloads.set(host, underWay + 1);
  try {
    return await download();
  } finally {
    const left = (downloads.get(host) ?? 1) - 1;
    if (left > 0) downloads.set(host, left);
    else downloads.delete(host);
  }
}
