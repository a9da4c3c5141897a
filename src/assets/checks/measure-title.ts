import { toBytes, unit, vectorOf } from '../../processing/tagging/vectors.ts';
import { hash } from 'node:crypto';
import { phraseForTitle, titleMatch } from '../../processing/quality/title.ts';
import type { LocalTagger } from '../../processing/tagging/local/local-tagger.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { findResult, recipeOf, type ResultKey } from '../../storage/catalog/results.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import type { VersionRecord } from '../records/records.ts';
import type { Config } from '../services.ts';
import { missingMeasures, titleOf } from './checks.ts';

export interface MeasuredTitle {
  titleMatch: Version['titleMatch'];
  /** The title's embedding, if it is new. Products share titles, so the caller should keep it. */
  result?: [ResultKey, { embedding: string }];
}

/** Measures how well a picture matches its title, if a check asks for that. */
export async function measureTitle(
  db: Db,
  config: Config,
  tagger: LocalTagger,
  record: VersionRecord,
  picture: Float32Array,
): Promise<MeasuredTitle> {
  if (!missingMeasures(config, record).includes('matchesTitle'))
    return { titleMatch: record.version.titleMatch };
  const title = titleOf(record);
  const { calibration, background } = await tagger.yardstick();
  const phrase = phraseForTitle(title, calibration.isMultilingual);
  if (phrase === null) return { titleMatch: { title, score: null } };

  const key = {
    sha256: hash('sha256', phrase),
    recipe: recipeOf('title', (await tagger.ready()).recipe),
  };
  const stored = await findResult<{ embedding: string }>(db, key);
  const embedding =
    stored?.embedding ?? Buffer.from(toBytes(await tagger.embedText(phrase))).toString('base64');
  const score = titleMatch(
    picture,
    unit(vectorOf(Buffer.from(embedding, 'base64'))),
    background,
    calibration,
  );
  return { titleMatch: { title, score }, result: stored ? undefined : [key, { embedding }] };
}
