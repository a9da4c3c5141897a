import type { RunStatus } from '../../../workflows/contract.ts';
import { forgetAnnounced } from '../../assets/intake/announcements.ts';
import { withinLimit } from '../../assets/intake/limits.ts';
import type { StepContext } from '../../assets/runs/attempt.ts';
import type { Downloader } from '../../processing/fetching/downloader.ts';
import {
  MissingObjectError,
  readLocation,
  s3ObjectOf,
  type Consume,
} from '../../processing/fetching/locations.ts';
import type { StagedBlob } from '../../storage/blobs/blobs.ts';
import type { Services } from '../services.ts';
import { publishedAt } from './own-objects.ts';

/** Fetches the object that a bucket has announced, unless it has gone since. */
export function fetchObject(
  services: Services & { downloader: Downloader },
  { record, signal, attempt, commit }: StepContext,
): Promise<RunStatus> {
  return services.blobs.staging(async (stage) => {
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
}
