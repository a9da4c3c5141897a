import { missingInAem } from '../../aem/publishing/missing.ts';
import { holderOfPath } from '../../assets/filing/paths.ts';
import { findAsset } from '../../assets/records/records.ts';
import { isPublic } from '../../assets/release/availability.ts';
import {
  missingFiles,
  unaccountedFiles,
  type TargetFile,
} from '../../outlets/publishing/compare-files.ts';
import type { TargetConfig, TreeConfig } from '../../outlets/publishing/config.ts';
import { formerTargets } from '../../outlets/publishing/former-targets.ts';
import { findPublication, wantedOnTarget } from '../../outlets/publishing/publications.ts';
import { assetPathsOf } from '../../outlets/publishing/targets/ownership.ts';
import { messageOf } from '../../platform/errors.ts';
import { now, type Db } from '../../storage/catalog/catalog.ts';
import type { Services } from '../services.ts';

export interface Difference extends TargetFile {
  target: string;
}
export type ExtraFile = Difference & { sha256: string };

/** What the targets show of the time since a restored catalog's backup. */
export interface Survey {
  /** One file of each approved asset that a target no longer holds, as after a takedown. */
  missing: Difference[];
  /** Files of approved assets that were moved or replaced since. */
  changed: ExtraFile[];
  /** Files of assets that this catalog would not publish there. */
  unapproved: ExtraFile[];
  /** Files of assets that this catalog does not have. */
  unknown: ExtraFile[];
  /** Files at an asset's path, with nothing to show that Millrace wrote them. */
  doubtful: ExtraFile[];
  unchecked: { target: string; reason: string }[];
  /** How many approved assets are on no target, so that a takedown would have left no trace. */
  untraceable: number;
  /** How many share links will work again, even if they were revoked since. */
  shares: number;
}

/** Compares the catalog with the targets. It only reads. */
export async function surveyTargets(services: Services): Promise<Survey> {
  const { catalog, config } = services;
  const survey: Survey = {
    missing: [],
    changed: [],
    unapproved: [],
    unknown: [],
    doubtful: [],
    unchecked: [],
    untraceable: await countUntraceable(catalog.db),
    shares: await countShares(catalog.db),
  };
  for (const target of config.publish) {
    await surveyTarget(services, target, survey).catch((error: unknown) =>
      survey.unchecked.push({ target: target[0], reason: messageOf(error) }),
    );
  }
  for (const target of await formerTargets(catalog.db, config))
    survey.unchecked.push({ target, reason: 'It is not in the settings.' });
  return survey;
}

async function surveyTarget(
  services: Services,
  [target, settings]: [string, TargetConfig],
  survey: Survey,
): Promise<void> {
  const { db } = services.catalog;
  const absent = new Map<string, string>();
  const present =
    settings.type === 'aem' ? [] : await sortExtraFiles(services, [target, settings], survey);
  // A path that holds the file of another asset has been given up.
  for (const { path: file, assetId } of present) {
    const path = assetPathsOf(file, []).at(-1) ?? file;
    const holder = await holderOfPath(db, path);
    const row = holder && (await findPublication(db, { target, assetId: holder.id }));
    if (row?.path === path && row.assetId !== assetId) absent.set(row.assetId, path);
  }
  const missing =
    settings.type === 'aem'
      ? missingInAem(services, target)
      : missingFiles(db, [target, settings], true);
  for await (const { assetId, path } of missing)
    if (!absent.has(assetId)) absent.set(assetId, path);

  // An asset whose files are somewhere else on the target was moved, and not taken down.
  for (const { assetId } of present) absent.delete(assetId);
  for (const [assetId, path] of absent)
    if (await wantedOnTarget(db, settings, assetId)) survey.missing.push({ target, assetId, path });
}

/** Adds the target's unaccounted files to the survey, and returns those that are Millrace's. */
async function sortExtraFiles(
  services: Services,
  [target, settings]: [string, TreeConfig],
  survey: Survey,
): Promise<ExtraFile[]> {
  const { db } = services.catalog;
  const own: ExtraFile[] = [];
  for await (const { by, ...found } of unaccountedFiles(services, [target, settings], false)) {
    const file = { target, ...found };
    if (by === 'path' || by === 'former path') {
      survey.doubtful.push(file);
      continue;
    }
    own.push(file);
    if (await wantedOnTarget(db, settings, file.assetId)) survey.changed.push(file);
    else survey[(await findAsset(db, file.assetId)) ? 'unapproved' : 'unknown'].push(file);
  }
  return own;
}

async function countUntraceable(db: Db): Promise<number> {
  const { count } = await db
    .selectFrom('snapshots')
    .innerJoin('assets', 'assets.id', 'snapshots.assetId')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where(isPublic())
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('publications')
            .select('target')
            .whereRef('publications.assetId', '=', 'assets.id')
            .where('published', 'is not', null),
        ),
      ),
    )
    .executeTakeFirstOrThrow();
  return count;
}

async function countShares(db: Db): Promise<number> {
  const { count } = await db
    .selectFrom('shares')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('expiresAt', '>', now())
    .executeTakeFirstOrThrow();
  return count;
}
