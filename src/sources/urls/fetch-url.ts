import type { RunStatus } from '../../../workflows/contract.ts';
import { nameInUrl } from '../../assets/filing/names.ts';
import { withinLimit } from '../../assets/intake/limits.ts';
import { newestRecord } from '../../assets/records/records.ts';
import { isTransfer } from '../../assets/records/transfer-location.ts';
import type { StepContext } from '../../assets/runs/attempt.ts';
import { PermanentError } from '../../platform/errors.ts';
import type { Downloader } from '../../processing/fetching/downloader.ts';
import {
  readLocation,
  describeLocation,
  type Consume,
} from '../../processing/fetching/locations.ts';
import { isInZip } from '../../processing/fetching/zip-location.ts';
import { unlessErrorPage } from '../../processing/media/error-page.ts';
import type { StagedBlob } from '../../storage/blobs/blobs.ts';
import { requestHousekeeping } from '../../storage/catalog/outbox.ts';
import type { Services } from '../services.ts';
import { joinParts } from '../transfers/transfers.ts';
import { accessOf } from './feed-access.ts';
import { lastSentBy } from './last-sent.ts';
import type { OpenZips } from './open-zips.ts';

/** Fetches a version's file and its sidecar from their URLs, or joins the parts of an upload. */
export function fetchUrl(
  services: Services & { downloader: Downloader; zips: OpenZips },
  { record, signal, commit }: StepContext,
): Promise<RunStatus> {
  return services.blobs.staging(async (stage) => {
    const { config, downloader, zips } = services;
    const { url, sidecarUrl } = record.version;
    let { name } = record.version;
    if (url === null) throw new PermanentError('This version has no URL to fetch.');
    const maxBytes = config.limits.fileSize;
    const feed = config.feeds.get(record.asset.space);
    const options = { maxBytes, signal, ...(feed && accessOf(feed)) };
    const earlierType = (await newestRecord(services.catalog.db, record.asset)).version.type;
    const download = (from: string, keep: Consume<StagedBlob>): Promise<StagedBlob> => {
      if (isTransfer(from)) return stage(joinParts(services, from, signal));
      if (!isInZip(from)) return readLocation(downloader, from, options, keep);
      return zips.read(from, feed?.sources.map(({ path }) => path) ?? [], options, keep);
    };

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
    const blob = await download(url, keepOriginal);
    return commit(async (tx) => {
      if (isTransfer(url)) await requestHousekeeping(tx);
      const isLater = feed && record.version.arrival > record.asset.arrival;
      const lastSent = isLater ? await lastSentBy(tx.db, record.version) : undefined;
      return { fetched: { file: blob, sidecar, name, lastSent } };
    });
  });
}
