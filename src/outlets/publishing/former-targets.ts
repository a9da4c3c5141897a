import path from 'node:path';
import { sql, type ExpressionBuilder, type Expression, type SqlBool } from 'kysely';
import { isPublic } from '../../assets/release/availability.ts';
import { Refusal } from '../../platform/errors.ts';
import { now, type Catalog, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { IS_BEING_REMOVED } from '../../storage/catalog/conditions.ts';
import { THE_CATALOG, writeEntry } from '../../storage/catalog/journal.ts';
import { readMarker, removeMarker, writeMarker } from '../../storage/catalog/markers.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import type { Config, Services } from '../services.ts';
import { destinationsOf, placeOf, type TargetConfig } from './config.ts';
import { hasPublishedFiles, markChanged, publishCursorOf } from './publications.ts';
import { stagingFolderIn } from './targets/folder.ts';

// Files stay where they are when the settings change, so the catalog records each target's place. A
// former target is one that has publications, but is not in the settings. Millrace never touches
// its files: someone may have taken it out so that a copy of the catalog cannot reach them.

/** Runs for each version of the rules, and carries publications over to the names that their places have now. */
export async function followTargetSettings(
  { catalog, config }: Services,
  knowsPlaceOf: (name: string) => boolean = () => true,
): Promise<void> {
  for (const target of config.publish)
    if (knowsPlaceOf(target[0])) await recordPlace(catalog, target);
  await catalog.write(async (tx) => {
    await tx.engine.lock(tx.db, 'journal');
    for (const former of await formerTargets(tx.db, config)) {
      const place = await readMarker(tx.db, `target ${former}`);
      const [heir] = [...config.publish].find(([, target]) => placeOf(target) === place) ?? [];
      if (heir) await handOver(tx, config, former, heir);
      else await markRemovals(tx.db, (eb) => eb('target', '=', former));
    }
  });
}

/** Keeps "still public" true of an asset on the former targets, where nothing will remove it. */
export async function markOnFormerTargets(
  { db }: Tx,
  config: Config,
  assetId: string,
): Promise<void> {
  const isFormer: Condition = (eb) =>
    eb('assetId', '=', assetId).and('target', 'not in', ['', ...destinationsOf(config).keys()]);
  if (!(await db.selectFrom('publications').select('target').where(isFormer).executeTakeFirst()))
    return;
  await markRemovals(db, isFormer);
  await db
    .updateTable('publications')
    .set({ state: 'done', removingSince: null, error: null, cause: null })
    .where(isFormer)
    .where(IS_BEING_REMOVED)
    .where(isOfReleasedAsset)
    .execute();
}

export async function formerTargets(db: Db, config: Config): Promise<string[]> {
  const rows = await db.selectFrom('publications').select('target').distinct().execute();
  return rows.map(({ target }) => target).filter((name) => !destinationsOf(config).has(name));
}

/** Takes an admin's word that a former target no longer has any files. */
export function forgetTarget({ catalog, config }: Services, target: string): Promise<void> {
  return catalog.write(async (tx) => {
    const known = await formerTargets(tx.db, config);
    if (!known.includes(target)) {
      const others = known.length > 0 ? `These are: ${known.join(', ')}.` : 'There are none.';
      throw new Refusal('invalid', `"${target}" is no target that left the settings. ${others}`);
    }
    const place = (await readMarker(tx.db, `target ${target}`)) ?? null;
    await dropRecords(tx.db, target);
    await removeMarker(tx.db, `target ${target}`);
    if (place === 'aem') await tx.db.deleteFrom('aemPlaces').where('isOwn', '=', 1).execute();
    await writeEntry(tx, 'target_forgotten', THE_CATALOG, { target, place });
  });
}

type Condition = (eb: ExpressionBuilder<Tables, 'publications'>) => Expression<SqlBool>;

const isOfReleasedAsset: Condition = (eb) =>
  eb.exists(
    eb
      .selectFrom('snapshots')
      .innerJoin('assets', 'assets.id', 'snapshots.assetId')
      .select('assets.id')
      .whereRef('assets.id', '=', 'publications.assetId')
      .where(isPublic()),
  );

const hasFiles: Condition = (eb) =>
  eb('published', 'is not', null).or(
    eb.exists(
      eb
        .selectFrom('publishedFiles as file')
        .select('file.path')
        .whereRef('file.target', '=', 'publications.target')
        .whereRef('file.assetId', '=', 'publications.assetId')
        .where('isWanted', '=', 1),
    ),
  );

async function markRemovals(db: Db, among: Condition): Promise<void> {
  await db
    .updateTable('publications')
    .set({ state: 'queued', removingSince: now(), error: null, cause: null })
    .where(among)
    .where('removingSince', 'is', null)
    .where(hasFiles)
    .where((eb) => eb.not(isOfReleasedAsset(eb)))
    .execute();
}

async function recordPlace(
  catalog: Catalog,
  [name, target]: [string, TargetConfig],
): Promise<void> {
  const [before, place] = [await readMarker(catalog.db, `target ${name}`), placeOf(target)];
  if (before === place) return;
  let left = (await hasPublishedFiles(catalog.db, name)) ? before : undefined;
  if (left && path.isAbsolute(left) && target.type === 'folder') {
    const [inOld, inNew] = [await stagingFolderIn(left), await stagingFolderIn(place)];
    // A process that sees neither folder leaves the question to one that does.
    if (!inOld && !inNew) return;
    // The folder was moved along with its setting, or has two names.
    if (!inOld || inOld === inNew) left = undefined;
  }
  await catalog.write(async ({ db, engine }) => {
    await engine.lock(db, 'journal');
    if ((await readMarker(db, `target ${name}`)) !== before) return;
    if (left) await leavePlace(db, name, left);
    await writeMarker(db, `target ${name}`, place);
  });
}

/** The place becomes a former target. Someone may have copied its files, so both keep the records. */
async function leavePlace(db: Db, name: string, place: string): Promise<void> {
  let number = 1;
  while (await readMarker(db, `target ${name}.former-${number}`)) number++;
  const former = `${name}.former-${number}`;
  await writeMarker(db, `target ${former}`, place);
  await copyFileRecords(db, name, former);
  const kept = sql`asset_id, run, is_stale, attempts, failures, path, published, rechecks, updated_at`;
  await sql`insert into publications (target, state, ${kept})
    select ${former}, 'done', ${kept} from publications where target = ${name}`.execute(db);
  // In the new place, only its hash can show that a file is Millrace's.
  await db.updateTable('publishedFiles').set({ isWanted: 0 }).where('target', '=', name).execute();
}

async function handOver(tx: Tx, config: Config, former: string, heir: string): Promise<void> {
  const { db } = tx;
  await copyFileRecords(db, former, heir);
  await markRemovals(db, (eb) => eb('target', '=', former));
  // The workflows that were under way wait on the former name's task queues.
  await db
    .updateTable('publications')
    .set({ target: heir, state: sql`case state when 'started' then 'queued' else state end` })
    .where('target', '=', former)
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('publications as other')
            .select('other.assetId')
            .where('other.target', '=', heir)
            .whereRef('other.assetId', '=', 'publications.assetId'),
        ),
      ),
    )
    .execute();
  const onBoth = db.selectFrom('publications').select('assetId').where('target', '=', former);
  for (const { assetId } of await onBoth.where(IS_BEING_REMOVED).execute())
    await markChanged(tx, config, assetId, { only: heir, mayHaveWritten: true });

  // The heir reads on from where the former name had got to in the journal.
  await sql`insert into journal_cursors
    select ${publishCursorOf(heir)}, position from journal_cursors
    where name = ${publishCursorOf(former)} on conflict do nothing`.execute(db);
  await dropRecords(db, former);
}

async function copyFileRecords(db: Db, from: string, to: string): Promise<void> {
  await sql`insert into published_files (target, path, asset_id, sha256, is_wanted)
    select ${to}, path, asset_id, sha256, is_wanted from published_files where target = ${from}
    on conflict (target, path, asset_id, sha256)
    do update set is_wanted = 1 where excluded.is_wanted = 1`.execute(db);
}

async function dropRecords(db: Db, target: string): Promise<void> {
  await db.deleteFrom('publications').where('target', '=', target).execute();
  await db.deleteFrom('publishedFiles').where('target', '=', target).execute();
  await db.deleteFrom('journalCursors').where('name', '=', publishCursorOf(target)).execute();
}
