import { isDeepStrictEqual } from 'node:util';
import { v7 as uuid } from 'uuid';
import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Timestamp } from '../../storage/catalog/tables.ts';
import { ofVersion, stepOf, type VersionRecord } from '../records/records.ts';
import { noteSuperseded } from '../release/live-renditions.ts';
import { setRenditions } from '../steps/step-renditions.ts';
import { recordAt, type AssetState } from '../records/state.ts';

/** The columns whose values differ, or undefined if none do. */
function changedColumns<Row extends object>(before: Row, after: Row): Partial<Row> | undefined {
  const changed = Object.entries(after).filter(
    ([column, value]) => !isDeepStrictEqual(before[column as keyof Row], value),
  );
  return changed.length > 0 ? (Object.fromEntries(changed) as Partial<Row>) : undefined;
}

/** Writes the rows that differ between two states of an asset. */
export async function saveRows(
  tx: Tx,
  before: AssetState,
  after: AssetState,
  time: Timestamp,
): Promise<void> {
  const { db } = tx;
  const { asset } = after;
  const changed = changedColumns(before.asset, asset);
  const hasVersionChanged = after.records.some(
    ({ version }) => !isDeepStrictEqual(version, recordAt(before, version.arrival)?.version),
  );
  if (changed ?? hasVersionChanged) {
    asset.updatedAt = time;
    await db
      .updateTable('assets')
      .set({ ...changed, updatedAt: time })
      .where('id', '=', asset.id)
      .execute();
  }
  for (const { version } of before.records) {
    if (recordAt(after, version.arrival)) continue;
    await db.deleteFrom('versions').where(ofVersion(version)).execute();
    if (version.sidecarSha256) await noteSuperseded(tx, [{ sha256: version.sidecarSha256 }], []);
  }
  for (const record of after.records)
    await saveVersion(tx, recordAt(before, record.version.arrival), record);

  const revisions = after.revisions.slice(before.revisions.length);
  if (revisions.length > 0) await db.insertInto('revisions').values(revisions).execute();
  for (const [index, decision] of after.decisions.entries()) {
    const { id, isSetAside } = decision;
    if (id === undefined)
      await db
        .insertInto('decisions')
        .values(Object.assign(decision, { id: uuid() }))
        .execute();
    else if (isSetAside !== before.decisions[index]?.isSetAside)
      await db.updateTable('decisions').set({ isSetAside }).where('id', '=', id).execute();
  }
  const lost = before.renditions.filter((each) => !after.renditions.includes(each));
  const gained = after.renditions.filter((each) => !before.renditions.includes(each));
  const oneOfEachStep = new Map([...lost, ...gained].map((it) => [`${it.arrival} ${it.step}`, it]));
  for (const { assetId, arrival, step } of oneOfEachStep.values()) {
    const ofStep = after.renditions.filter(
      (made) => made.arrival === arrival && made.step === step,
    );
    await setRenditions(tx, { assetId, arrival }, step, ofStep);
  }
  await saveSnapshot(tx, before, after);
}

async function saveVersion(
  { db }: Tx,
  before: VersionRecord | undefined,
  { version, steps }: VersionRecord,
): Promise<void> {
  const changed = before && changedColumns(before.version, version);
  if (!before) await db.insertInto('versions').values(version).execute();
  else if (changed)
    await db.updateTable('versions').set(changed).where(ofVersion(version)).execute();

  const added = steps.filter(({ name }) => !before || !stepOf(before, name));
  if (added.length > 0) await db.insertInto('steps').values(added).execute();
  for (const earlier of before?.steps ?? []) {
    const step = steps.find(({ name }) => name === earlier.name);
    const columns = step && changedColumns(earlier, step);
    if (!step)
      await db
        .deleteFrom('steps')
        .where(ofVersion(version))
        .where('name', '=', earlier.name)
        .execute();
    else if (columns)
      await db
        .updateTable('steps')
        .set(columns)
        .where(ofVersion(version))
        .where('name', '=', step.name)
        .execute();
  }
}

async function saveSnapshot(
  tx: Tx,
  before: AssetState,
  { asset, snapshot, liveRenditions }: AssetState,
): Promise<void> {
  const { db } = tx;
  const changed = before.snapshot && snapshot && changedColumns(before.snapshot, snapshot);
  if (changed)
    await db.updateTable('snapshots').set(changed).where('assetId', '=', asset.id).execute();
  else if (snapshot && !before.snapshot)
    await db.insertInto('snapshots').values(snapshot).execute();
  else if (before.snapshot && !snapshot)
    await db.deleteFrom('snapshots').where('assetId', '=', asset.id).execute();

  if (isDeepStrictEqual(before.liveRenditions, liveRenditions)) return;
  if (before.liveRenditions.length > 0)
    await db.deleteFrom('liveRenditions').where('assetId', '=', asset.id).execute();
  if (liveRenditions.length > 0)
    await db.insertInto('liveRenditions').values(liveRenditions).execute();
  await noteSuperseded(tx, before.liveRenditions, liveRenditions);
}
