import { ADMIN } from '../../assets/access/caller.ts';
import { changeAsset } from '../../assets/life-cycle/commit.ts';
import { markChanged } from '../../outlets/publishing/publications.ts';
import { noteFile } from '../../outlets/publishing/targets/ownership.ts';
import { chunks } from '../../platform/chunks.ts';
import { Refusal } from '../../platform/errors.ts';
import { isClosed } from '../../storage/catalog/closure.ts';
import { THE_CATALOG, writeEntry } from '../../storage/catalog/journal.ts';
import { removeMarker } from '../../storage/catalog/markers.ts';
import type { Services } from '../services.ts';
import type { ExtraFile, Survey } from './survey.ts';

/** What only an admin can know. Each is needed only if the survey found something of its kind. */
export interface Choices {
  /** Whether missing assets were taken down, or their target has lost them. */
  missing?: 'withdraw' | 'publish';
  /** The files of unknown assets may be the only copies left. */
  unknown?: 'keep' | 'remove';
  skipUnchecked?: boolean;
  comment?: string;
}

const WITHDRAWAL = 'A target no longer had it when a backup was restored.';
const FILES_A_TRANSACTION = 100;

/**
 * Brings the catalog and the targets into line after a restore, and opens the catalog. That comes
 * last, so after an interruption nothing has left, and this can run again.
 */
export async function reconcile(
  { catalog: anonymous, ...others }: Services,
  survey: Survey,
  choices: Choices,
): Promise<void> {
  // While publishing goes on, a file that is on its way looks like one that is missing.
  if (!(await isClosed(anonymous.db)))
    throw new Refusal(
      'conflict',
      'The catalog is open. If it was restored, run `millrace close` first.',
    );
  requireChoices(survey, choices);
  const catalog = anonymous.as(ADMIN.name);
  const services = { ...others, catalog };
  const { missing, changed, unapproved, unknown, unchecked } = survey;

  const missingIds = new Set(missing.map(({ assetId }) => assetId));
  for (const id of missingIds) {
    await catalog.write<unknown>((tx) =>
      choices.missing === 'withdraw'
        ? changeAsset(tx, services, id, { type: 'withdraw', comment: WITHDRAWAL })
        : markChanged(tx, services.config, id, { catchUp: true }),
    );
  }
  await adopt(services, [
    ...changed,
    ...unapproved,
    ...(choices.unknown === 'remove' ? unknown : []),
  ]);

  await catalog.write(async (tx) => {
    await removeMarker(tx.db, 'closed');
    await writeEntry(tx, 'reconciled', THE_CATALOG, {
      comment: choices.comment ?? null,
      missing: { assets: missingIds.size, choice: choices.missing ?? null },
      unknown: { files: unknown.length, choice: choices.unknown ?? null },
      changed: changed.length,
      unapproved: unapproved.length,
      unchecked: unchecked.map(({ target }) => target),
    });
  });
}

function requireChoices({ missing, unknown, unchecked }: Survey, choices: Choices): void {
  const questions = [
    missing.length > 0 &&
      !choices.missing &&
      'Targets lack approved assets: add `--missing withdraw` if they were taken down, or `--missing publish` if the target has lost them.',
    unknown.length > 0 &&
      !choices.unknown &&
      'Targets hold assets that the catalog does not have: add `--unknown keep` or `--unknown remove`.',
    unchecked.length > 0 &&
      !choices.skipUnchecked &&
      'A target could not be checked: mend it, or add `--skip-unchecked`.',
  ].filter(Boolean);
  if (questions.length > 0)
    throw new Refusal('conflict', `Nothing was changed. ${questions.join(' ')}`);
}

/** Records files as their assets', so that publishing replaces or removes them like any others. */
async function adopt({ catalog, config }: Services, files: ExtraFile[]): Promise<void> {
  // A worker must not remove an asset's JSON before the files that it names have been recorded.
  for (const some of chunks(files, FILES_A_TRANSACTION)) {
    await catalog.write(async ({ db }) => {
      for (const file of some) await noteFile(db, { ...file, isWanted: 1 });
    });
  }
  for (const some of chunks(files, FILES_A_TRANSACTION)) {
    await catalog.write(async (tx) => {
      for (const { assetId, target: only } of some)
        await markChanged(tx, config, assetId, { only, catchUp: true, mayHaveWritten: true });
    });
  }
}
