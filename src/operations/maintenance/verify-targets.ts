import {
  missingFiles,
  unaccountedFiles,
  type TargetFile,
} from '../../outlets/publishing/compare-files.ts';
import type { TreeConfig } from '../../outlets/publishing/config.ts';
import { findPublication, wantedOnTarget } from '../../outlets/publishing/publications.ts';
import { messageOf } from '../../platform/errors.ts';
import { now } from '../../storage/catalog/catalog.ts';
import { IS_BEING_REMOVED } from '../../storage/catalog/conditions.ts';
import type { Services } from '../services.ts';
import type { Verification } from './verify.ts';

const MOST_LISTED = 1000;

const EXPLANATIONS = {
  'still-public': (path: string, target: string): string =>
    `${path} is on the target ${target}, at a path of an asset that was taken down. Remove it.`,
  'unaccounted-file': (path: string, target: string): string =>
    `${path} is on the target ${target}, but the catalog has not published that file. If another ` +
    'program changed it, `millrace publish --wait` replaces it. After a restore, run `millrace reconcile`.',
  'missing-file': (path: string, target: string): string =>
    `${path} is published according to the catalog, but the target ${target} lacks it. If the asset ` +
    'was taken down after a backup that you restored, take it down again: `millrace publish` would put it back.',
};

type FileProblem = TargetFile & { kind: keyof typeof EXPLANATIONS };

export async function checkTargets(
  services: Services,
  quick: boolean,
  report: Verification,
): Promise<void> {
  await checkRemovals(services, report);
  for (const [name, target] of services.config.publish) {
    if (target.type === 'aem') continue;
    try {
      await list(fileProblems(services, [name, target], quick), name, report);
    } catch (error) {
      const detail = `The target ${name} could not be checked: ${messageOf(error)}`;
      report.notes.push({ kind: 'unchecked-target', assetIds: [], detail });
    }
  }
}

/** A removal that has just been asked for is no problem. One that has failed or is slow is. */
async function checkRemovals({ catalog, config }: Services, report: Verification): Promise<void> {
  const overdue = await catalog.db
    .selectFrom('publications')
    .selectAll()
    .where(IS_BEING_REMOVED)
    .where((eb) => eb('cause', 'is not', null).or('removingSince', '<', now(-config.sweepEvery)))
    .limit(MOST_LISTED)
    .execute();
  for (const { assetId, path, target, error } of overdue) {
    const detail = `${path ?? 'An asset'} was taken down, but is still public on the target ${target}. ${error ?? 'Its removal is queued.'}`;
    report.problems.push({ kind: 'still-public', assetIds: [assetId], detail });
  }
}

async function* fileProblems(
  services: Services,
  target: [string, TreeConfig],
  quick: boolean,
): AsyncGenerator<FileProblem> {
  const { db } = services.catalog;
  for await (const file of unaccountedFiles(services, target, quick)) {
    const wasOut = await findPublication(db, { target: target[0], assetId: file.assetId });
    const isDown =
      wasOut && file.by !== 'path' && !(await wantedOnTarget(db, target[1], file.assetId));
    yield { ...file, kind: isDown ? 'still-public' : 'unaccounted-file' };
  }
  for await (const file of missingFiles(db, target)) yield { ...file, kind: 'missing-file' };
}

async function list(
  files: AsyncIterable<FileProblem>,
  target: string,
  { problems }: Verification,
): Promise<void> {
  const counts = new Map<FileProblem['kind'], number>();
  for await (const { kind, path, assetId } of files) {
    const count = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, count);
    if (count <= MOST_LISTED)
      problems.push({ kind, assetIds: [assetId], detail: EXPLANATIONS[kind](path, target) });
  }
  for (const [kind, count] of counts) {
    const detail = `The target ${target} has ${count} such files. The first ${MOST_LISTED} are listed.`;
    if (count > MOST_LISTED) problems.push({ kind, assetIds: [], detail });
  }
}
