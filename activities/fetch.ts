import { PermanentError } from '../src/errors.ts';
import { withinLimit } from '../src/intake/limits.ts';
import { acceptFetched } from '../src/intake/versions.ts';
import type { StepWork } from './run-step.ts';

export const fetch: StepWork = ({ blobs, config, downloader }, { record, signal, commit }) => {
  const { url, name } = record.version;
  if (url === null) throw new PermanentError('This version has no URL to fetch.');
  const maxBytes = config.limits.fileSize;

  return blobs.staging(async (stage) => {
    const blob = await downloader.download(url, { maxBytes, signal }, (body) =>
      stage(withinLimit(body, name, maxBytes)),
    );
    return commit((tx, current) => acceptFetched(tx, current, blob));
  });
};
