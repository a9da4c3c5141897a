import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { PermanentError } from '../src/errors.ts';
import { hostOf, readLocation } from '../src/fetching/locations.ts';
import { withinLimit } from '../src/intake/limits.ts';
import { acceptFetched } from '../src/intake/versions.ts';
import type { StagedBlob } from '../src/storage/blobs.ts';
import { isTransfer, joinParts } from '../src/transfers/transfers.ts';
import type { StepWork } from './run-step.ts';

const turns = new LRUCache<string, LimitFunction>({ max: 1000 });

function turnFor(host: string, limit: number): LimitFunction {
  const turn = turns.get(host) ?? pLimit(limit);
  turns.set(host, turn);
  return turn;
}

export const fetch: StepWork = (bench, { record, signal, commit }) =>
  bench.blobs.staging(async (stage) => {
    const { config, downloader } = bench;
    const { url, sidecarUrl, name } = record.version;
    if (url === null) throw new PermanentError('This version has no URL to fetch.');
    const maxBytes = config.limits.fileSize;
    const feed = config.feeds.get(record.asset.space);
    const credentials = feed?.credentials;
    const download = (from: string, what: string): Promise<StagedBlob> =>
      isTransfer(from)
        ? stage(joinParts(bench, from, signal))
        : readLocation(downloader, from, { maxBytes, signal, credentials }, (body) =>
            stage(withinLimit(body, what, maxBytes)),
          );

    const sidecar = sidecarUrl ? await download(sidecarUrl, `${name}.xmp`) : undefined;
    // An import keeps first attempts within its limit. Retries come when they are due, in a crowd.
    const turn = feed && turnFor(`${record.asset.space} ${hostOf(url)}`, feed.downloadsPerHost);
    const blob = await (turn ? turn(download, url, name) : download(url, name));
    return commit((tx, current) => acceptFetched(tx, current, blob, sidecar));
  });
