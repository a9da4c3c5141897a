import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { nameInUrl } from '../../src/assets/filing/names.ts';
import { withinLimit } from '../../src/assets/intake/limits.ts';
import type { CustomSteps } from '../../src/assets/steps/custom-steps.ts';
import { renditionMakers, type NewRendition } from '../../src/assets/steps/step-renditions.ts';
import { describeLocation, readLocation } from '../../src/processing/fetching/locations.ts';
import { detectType } from '../../src/processing/media/detect-type.ts';
import { unlessErrorPage } from '../../src/processing/media/error-page.ts';
import { DEFAULT_RENDITIONS } from '../../src/processing/media/rendition-profile.ts';
import { malformed, type Reply } from '../../src/processing/steps/reply.ts';
import type { Stage, StagedBlob } from '../../src/storage/blobs/blobs.ts';
import type { Tx } from '../../src/storage/catalog/catalog.ts';
import type { VersionKey } from '../../src/storage/catalog/tables.ts';
import type { WorkerServices } from '../plumbing/worker-services.ts';

/** Stores the renditions that a reply names, under the same rules and limits as any download. */
export async function stageRenditions(
  { config, downloader, media, store }: WorkerServices,
  reply: Reply,
  stage: Stage,
  signal: AbortSignal,
): Promise<(NewRendition & StagedBlob)[]> {
  const maxBytes = config.limits.fileSize;
  const staged = [];
  for (const [name, source] of Object.entries(reply.renditions ?? {})) {
    if (name === 'video' || Object.hasOwn({ ...DEFAULT_RENDITIONS, ...config.renditions }, name))
      throw malformed(`renditions.${name}: that name belongs to a rendition profile`);
    const what = `renditions.${name}`;
    const location =
      'url' in source ? source.url : 'file' in source ? pathToFileURL(source.file).href : undefined;
    const fileName = nameInUrl(location);
    const blob = await ('data' in source
      ? stage(withinLimit(Readable.from([source.data]), what, maxBytes))
      : readLocation(downloader, location ?? '', { maxBytes, signal }, (body, labels) => {
          const subject = `${what}, at ${describeLocation(location ?? '')},`;
          const expected = labels && { ...labels, subject, names: [fileName], earlierType: null };
          return stage(
            withinLimit(expected ? unlessErrorPage(body, expected) : body, what, maxBytes),
          );
        }));

    const facts = await store.withFile(blob.key, async (file) => {
      const { type } = await detectType(file, fileName);
      const { width, height } = await media.describe(file, { type, renditions: {}, signal });
      return { type, width: width ?? 0, height: height ?? 0 };
    });
    staged.push({ name, ...facts, ...blob });
  }
  return staged;
}

/** A step may take over a rendition only from a step that is gone, such as itself under an earlier name. */
export async function requireOwnNames(
  tx: Tx,
  steps: CustomSteps,
  version: VersionKey,
  step: string,
  renditions: NewRendition[],
): Promise<void> {
  const taken = (await renditionMakers(tx, version)).find(
    (each) =>
      each.step !== step &&
      steps.has(each.step) &&
      renditions.some(({ name }) => name === each.name),
  );
  if (taken)
    throw malformed(`renditions.${taken.name}: that name belongs to the step ${taken.step}`);
}
