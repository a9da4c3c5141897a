import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createMediaReader, mediaConfigSchema } from '../../src/processing/media/media-reader.ts';
import { DEFAULT_RENDITIONS } from '../../src/processing/media/rendition-profile.ts';
import { phraseForTitle, titleMatch } from '../../src/processing/quality/title.ts';
import { watermarkOf } from '../../src/processing/quality/watermark.ts';
import { backgroundPhrases } from '../../src/processing/tagging/scoring/phrases.ts';
import { feedWithFaults, LEAST_WIDTH, type FeedRecord } from './feed.ts';
import { openKeptModel, type ChecksOptions } from './kept-model.ts';

const THRESHOLD = 0.5;
const AIM = { clean: 0.85, faulty: 0.1 };

type Outcome = Omit<FeedRecord, 'picture'> & { failed: string | undefined };

export async function benchChecks(options: ChecksOptions): Promise<void> {
  const model = await openKeptModel(options);
  const background = await model.embedPhrases(await backgroundPhrases());
  const media = createMediaReader(mediaConfigSchema.parse({ parallelism: 1 }));
  const folder = await mkdtemp(path.join(tmpdir(), 'millrace-checks-'));

  /** The model is asked last, since it takes the longest. */
  async function firstFailedCheck({ picture, title }: FeedRecord): Promise<string | undefined> {
    const file = path.join(folder, 'picture.jpg');
    await writeFile(file, picture);
    const { width, quality, renditions } = await media.describe(file, {
      type: 'image/jpeg',
      renditions: DEFAULT_RENDITIONS,
    });
    if (width! < LEAST_WIDTH) return 'width';
    if (quality!.sharpness < THRESHOLD) return 'sharpness';

    const preview = renditions.find(({ name }) => name === 'preview')!;
    const embedding = await model.embedPicture(preview.data);
    if ((watermarkOf(embedding, model.id) ?? 0) >= THRESHOLD) return 'watermark';

    const phrase = phraseForTitle(title, model.calibration.isMultilingual);
    if (phrase === null) return undefined;
    const [vector] = await model.embedPhrases([phrase]);
    const match = titleMatch(embedding, vector!, background, model.calibration);
    return match < THRESHOLD ? 'matchesTitle' : undefined;
  }

  const outcomes: Outcome[] = [];
  try {
    for await (const record of feedWithFaults(options.samples)) {
      const { kind, variety, title } = record;
      outcomes.push({ kind, variety, title, failed: await firstFailedCheck(record) });
    }
  } finally {
    await media.close();
    await rm(folder, { recursive: true });
  }
  report(outcomes);
}

function report(outcomes: Outcome[]): void {
  for (const kind of new Set(outcomes.map((it) => it.kind))) {
    const own = outcomes.filter((it) => it.kind === kind);
    const isMet = kind === 'clean' ? passing(own) >= AIM.clean : passing(own) <= AIM.faulty;
    console.log(`${kind}: ${summaryOf(own)}${isMet ? '' : '. This misses the aim.'}`);
    if (!isMet) process.exitCode = 1;
    for (const variety of new Set(own.flatMap((it) => it.variety ?? [])))
      console.log(`  ${variety}: ${summaryOf(own.filter((it) => it.variety === variety))}`);
  }
}

function passing(outcomes: Outcome[]): number {
  return outcomes.filter(({ failed }) => !failed).length / outcomes.length;
}

function summaryOf(outcomes: Outcome[]): string {
  const failures = outcomes.flatMap(({ failed }) => failed ?? []);
  const reasons = [...new Set(failures)].map(
    (check) => `${failures.filter((it) => it === check).length} fail ${check}`,
  );
  const passed = `${outcomes.length - failures.length} of ${outcomes.length} pass`;
  return [`${passed} (${Math.round(100 * passing(outcomes))}%)`, ...reasons].join(', ');
}
