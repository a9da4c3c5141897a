import { createReadStream } from 'node:fs';
import path from 'node:path';
import { contentOf, findRendition } from '../src/assets/records/records.ts';
import { needsTranscoding } from '../src/assets/steps/step-options.ts';
import { keepRenditions } from '../src/assets/steps/step-renditions.ts';
import { openScratch } from '../src/platform/scratch.ts';
import { forLaterReading } from '../src/platform/streams.ts';
import { makeWebVideo, webVideoSize } from '../src/processing/media/web-video.ts';
import type { StepWork } from './plumbing/run-step.ts';

/** A video with no poster frame cannot be converted either, and `enrich` has already said why. */
export const transcode: StepWork = async (
  { blobs, catalog, config, settings },
  { record, signal, commit },
) => {
  const { type, width, height } = record.version;
  const hasPoster = await findRendition(catalog.db, record.version, 'preview');
  if (!needsTranscoding(config, type) || !hasPoster || !width || !height)
    return commit({ skipped: 'for-good' });

  const size = webVideoSize({ width, height }, config.video.resolution);
  const scratch = await openScratch(path.join(settings.MILLRACE_DATA, 'tmp'));
  try {
    const output = path.join(scratch.folder, 'video.mp4');
    const problem = await blobs.withFile(contentOf(record.version), (file) =>
      makeWebVideo({ file, output, size }, config.media, signal),
    );
    if (problem) {
      const warnings = [`No video to play in a browser: ${problem}.`];
      return await commit({ skipped: 'for-good', warnings });
    }
    return await blobs.staging(async (stage) => {
      const rendition = {
        name: 'video',
        type: 'video/mp4',
        ...size,
        ...(await stage(forLaterReading(createReadStream(output)))),
      };
      return commit((tx) =>
        keepRenditions(tx, record.version, 'transcode', [rendition]).then(() => ({})),
      );
    });
  } finally {
    await scratch.remove();
  }
};
