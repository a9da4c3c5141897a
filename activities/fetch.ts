import { randomInt } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';
import { fetchOriginal, noteOriginal } from '../src/aem/fetch-original.ts';
import { AEM_SPACE } from '../src/aem/places.ts';
import { nameInUrl } from '../src/assets/filing/names.ts';
import { forgetAnnounced } from '../src/assets/intake/announcements.ts';
import { withinLimit } from '../src/assets/intake/limits.ts';
import { newestRecord } from '../src/assets/records/records.ts';
import { isTransfer } from '../src/assets/records/transfer-location.ts';
import { PermanentError } from '../src/platform/errors.ts';
import {
  hostOf,
  MissingObjectError,
  readLocation,
  s3ObjectOf,
  describeLocation,
  type Consume,
} from '../src/processing/fetching/locations.ts';
import { extensionOf } from '../src/processing/media/detect-type.ts';
import { unlessErrorPage } from '../src/processing/media/error-page.ts';
import { claimsSignature } from '../src/processing/media/known-types.ts';
import { publishedAt } from '../src/sources/buckets/own-objects.ts';
import { BUCKET_SPACE } from '../src/sources/buckets/take-objects.ts';
import { joinParts } from '../src/sources/transfers/transfers.ts';
import type { StagedBlob } from '../src/storage/blobs/blobs.ts';
import { requestHousekeeping } from '../src/storage/catalog/outbox.ts';
import type { StepWork } from './run-step.ts';

/** How many downloads this worker has under way, by feed and host. */
const downloads = new Map<string, number>();

/**
 * Limits concurrent downloads from a host. An import already keeps first attempts within the limit,
 * but many retries can fall due at once.
 */
async function withinHostLimit<Result>(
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

export const fetch: StepWork = (services, context) => {
  const { asset, version } = context.record;
  const isAnnounced = version.url !== null && !isTransfer(version.url);
  if (isAnnounced && asset.space === BUCKET_SPACE) return fromBucket(services, context);
  if (isAnnounced && asset.space === AEM_SPACE) return fromAem(services, context);
  return fromUrl(services, context);
};

const fromUrl: StepWork = (services, { record, signal, commit }) =>
  services.blobs.staging(async (stage) => {
    const { config, downloader } = services;
    const { url, sidecarUrl } = record.version;
    let { name } = record.version;
    if (url === null) throw new PermanentError('This version has no URL to fetch.');
    const maxBytes = config.limits.fileSize;
    const feed = config.feeds.get(record.asset.space);
    const credentials = feed?.credentials;
    const earlierType = (await newestRecord(services.catalog.db, record.asset)).version.type;
    const download = (from: string, keep: Consume<StagedBlob>): Promise<StagedBlob> =>
      isTransfer(from)
        ? stage(joinParts(services, from, signal))
        : readLocation(downloader, from, { maxBytes, signal, credentials }, keep);

    const sidecar = sidecarUrl
      ? await download(sidecarUrl, (body) => stage(withinLimit(body, `${name}.xmp`, maxBytes)))
      : undefined;
    const keepOriginal: Consume<StagedBlob> = (body, labels) => {
      if (!labels) return stage(withinLimit(body, name, maxBytes));
      // An error page may come with a name of its own, so the server's name counts last.
      const names = [name, nameInUrl(url), labels.fileName ?? ''];
      if (record.version.isNameGuessed) name = labels.fileName ?? name;
      const expected = { ...labels, subject: describeLocation(url), names, earlierType };
      return stage(withinLimit(unlessErrorPage(body, expected), name, maxBytes));
    };
    const host = `${record.asset.space} ${hostOf(url)}`;
    const blob = await withinHostLimit(host, feed?.downloadsPerHost ?? Infinity, () =>
      download(url, keepOriginal),
    );
    return commit(async (tx) => {
      if (isTransfer(url)) await requestHousekeeping(tx);
      return { fetched: { file: blob, sidecar, name } };
    });
  });

const fromBucket: StepWork = (services, { record, signal, attempt, commit }) =>
  services.blobs.staging(async (stage) => {
    const { url, name } = record.version;
    const location = url ?? '';
    const maxBytes = services.config.limits.fileSize;
    const keep: Consume<StagedBlob> = (body) => stage(withinLimit(body, name, maxBytes));
    const blob = await readLocation(
      services.downloader,
      location,
      { maxBytes, signal },
      keep,
    ).catch((error: unknown) => {
      if (!(error instanceof MissingObjectError)) throw error;
    });
    // Ignore a file that Millrace itself published. A target may have written it since the event,
    // or a stalled worker may have written it after the asset was unpublished.
    const { Bucket: bucket, Key: key } = s3ObjectOf(location);
    const published = await publishedAt(services, { bucket, key });
    if (!blob || published.some(({ sha256 }) => sha256 === blob.sha256))
      return forgetAnnounced(services, attempt);
    return commit({ fetched: { file: blob } });
  });

const fromAem: StepWork = (services, { record, signal, attempt, commit }) =>
  services.blobs.staging(async (stage) => {
    const { author, catalog, config } = services;
    if (!author) throw new PermanentError('This asset is in AEM, and there is no section aem.');
    const maxBytes = config.limits.fileSize;
    const { name } = record.version;
    // AEM holds text of every kind, so text is an error page only where the name rules it out.
    const expected = { subject: `AEM, asked for ${name},`, names: [name], earlierType: null };
    const isBinary = claimsSignature(extensionOf(name));
    const keep: Consume<StagedBlob> = (body) =>
      stage(withinLimit(isBinary ? unlessErrorPage(body, expected) : body, name, maxBytes));
    const original = await fetchOriginal(author, catalog.db, record, (path) =>
      author.readOriginal(path, { maxBytes, signal }, keep),
    );
    if (!original) return forgetAnnounced(services, attempt);
    return commit(async (tx) => {
      await noteOriginal(tx, config, record.asset.id, original);
      return { fetched: { file: original.content } };
    });
  });
