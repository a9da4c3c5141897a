import { PermanentError } from '../src/errors.ts';
import { readLocation } from '../src/fetching/locations.ts';
import { withinLimit } from '../src/intake/limits.ts';
import { acceptFetched } from '../src/intake/versions.ts';
import type { StagedBlob } from '../src/storage/blobs.ts';
import type { StepWork } from './run-step.ts';

export const fetch: StepWork = ({ blobs, config, downloader }, { record, signal, commit }) =>
  blobs.staging(async (stage) => {
    const { url, sidecarUrl, name } = record.version;
    if (url === null) throw new PermanentError('This version has no URL to fetch.');
    const maxBytes = config.limits.fileSize;
    const credentials = config.feeds.get(record.asset.space)?.credentials;
    const download = (from: string, what: string): Promise<StagedBlob> =>
      readLocation(downloader, from, { maxBytes, signal, credentials }, (body) =>
        stage(withinLimit(body, what, maxBytes)),
      );

    const sidecar = sidecarUrl ? await download(sidecarUrl, `${name}.xmp`) : undefined;
    const blob = await download(url, name);
    return commit((tx, current) => acceptFetched(tx, current, blob, sidecar));
  });
