import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { isEvent, type EntryType } from '../../storage/catalog/journal.ts';
import type { Entry } from '../../storage/catalog/tables.ts';
import {
  announceGalleries,
  galleriesToAnnounce,
  noteChangedGalleries,
} from '../galleries/announce.ts';
import { CDN } from '../publishing/config.ts';
import { markOnFormerTargets } from '../publishing/former-targets.ts';
import { markChanged, markForPurge, publishCursorOf } from '../publishing/publications.ts';
import type { Config, Services } from '../services.ts';
import type { Subscription } from './config.ts';
import { followGalleries, passesSubscriptionFilter } from './scope.ts';

const BATCH = 100;

/** A restored catalog may not know that an asset is on a target, so a person's takedown always looks there. */
const TAKEDOWNS = new Set<EntryType>(['asset.deleted', 'asset.withdrawn', 'asset.held']);

/** A consumer of the journal (a subscriber or a target), with its handler for an entry. */
interface Reader {
  name: string;
  read: (tx: Tx, entry: Entry, position: number) => Promise<unknown>;
}

function readersOf(config: Config): Reader[] {
  const subscribers = [...config.events].map(([name, wanted]): Reader => ({
    name: `events ${name}`,
    read: (tx, entry, position) => queueDelivery(tx, name, wanted, entry, position),
  }));
  const targets = [...config.publish.keys()].map((only): Reader => ({
    name: publishCursorOf(only),
    read: async (tx, { type, subject, detail: { path } }) => {
      if (type !== 'snapshot' && !TAKEDOWNS.has(type)) return;
      const takenDownAt = TAKEDOWNS.has(type) && typeof path === 'string' ? path : undefined;
      await markChanged(tx, config, subject, { only, takenDownAt });
    },
  }));
  const cdn: Reader = {
    name: publishCursorOf(CDN),
    read: async (tx, entry) => entry.type === 'snapshot' && markForPurge(tx, entry),
  };
  return [...subscribers, ...targets, ...(config.delivery?.purge ? [cdn] : [])];
}

/** A new subscriber or target starts reading at the journal's current end. */
export async function addJournalCursors({ catalog: { db }, config }: Services): Promise<void> {
  const position = await lastPosition(db);
  for (const { name } of readersOf(config)) {
    await db
      .insertInto('journalCursors')
      .values({ name, position })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

/**
 * Numbers new journal entries, and queues the deliveries and the publishing that they call for.
 * Each subscriber and target has a cursor of its own, so a process whose file lacks a new
 * subscriber leaves its entries for a process that does.
 */
export async function relayJournal({ catalog, config }: Services): Promise<'more' | void> {
  const readers = readersOf(config);
  const isIdle =
    (await unnumbered(catalog.db)).length === 0 &&
    (await cursorsBehind(catalog.db, readers)).length === 0 &&
    (await galleriesToAnnounce(catalog.db)).length === 0;
  if (isIdle) return;

  return catalog.write(async (tx) => {
    await tx.engine.lock(tx.db, 'journal');
    const entries = await numberEntries(tx);
    // Former targets and galleries have no cursor, so this is done as each entry gets its number.
    for (const { subject, detail } of entries.filter(({ type }) => type === 'snapshot')) {
      await markOnFormerTargets(tx, config, subject);
      await noteChangedGalleries(tx, config, detail);
    }
    const hasAnnounced = entries.length < BATCH && (await announceGalleries(tx, config));
    const counts = [entries.length];
    for (const { reader, position } of await cursorsBehind(tx.db, readers))
      counts.push(await readFrom(tx, reader, position));
    return hasAnnounced || counts.includes(BATCH) ? 'more' : undefined;
  });
}

type NewEntry = Pick<Entry, 'seq' | 'type' | 'subject' | 'detail'>;

function unnumbered(db: Db): Promise<NewEntry[]> {
  return db
    .selectFrom('journal')
    .select(['seq', 'type', 'subject', 'detail'])
    .where('position', 'is', null)
    .orderBy('seq')
    .limit(BATCH)
    .execute();
}

/**
 * Gives committed entries their positions. Postgres sequence values can commit out of order, so a
 * cursor based on them would skip entries.
 */
async function numberEntries({ db }: Tx): Promise<NewEntry[]> {
  let position = await lastPosition(db);
  const entries = await unnumbered(db);
  for (const { seq } of entries)
    await db.updateTable('journal').set({ position: ++position }).where('seq', '=', seq).execute();
  return entries;
}

async function cursorsBehind(
  db: Db,
  readers: Reader[],
): Promise<{ reader: Reader; position: number }[]> {
  if (readers.length === 0) return [];
  const cursors = await db
    .selectFrom('journalCursors')
    .selectAll()
    .where('position', '<', await lastPosition(db))
    .execute();
  return readers.flatMap((reader) =>
    cursors
      .filter(({ name }) => name === reader.name)
      .map(({ position }) => ({ reader, position })),
  );
}

async function readFrom(tx: Tx, { name, read }: Reader, after: number): Promise<number> {
  const entries = await tx.db
    .selectFrom('journal')
    .selectAll()
    .where('position', '>', after)
    .orderBy('position')
    .limit(BATCH)
    .$narrowType<{ position: number }>()
    .execute();
  for (const entry of entries) await read(tx, entry, entry.position);
  const position = entries.at(-1)?.position ?? after;
  await tx.db.updateTable('journalCursors').set({ position }).where('name', '=', name).execute();
  return entries.length;
}

export async function lastPosition(db: Db): Promise<number> {
  const { last } = await db
    .selectFrom('journal')
    .select((eb) => eb.fn.max('position').as('last'))
    .executeTakeFirstOrThrow();
  return last ?? 0;
}

async function queueDelivery(
  { db }: Tx,
  subscription: string,
  wanted: Subscription,
  entry: Entry,
  position: number,
): Promise<void> {
  const { type } = entry;
  if (type === 'snapshot') await followGalleries(db, subscription, wanted, entry);
  if (!isEvent(type)) return;
  // Filter before checking the type, so that an asset is tracked from its first matching entry.
  const isWanted = await passesSubscriptionFilter(db, subscription, wanted, entry);
  if (!isWanted || wanted.types?.includes(type) === false) return;
  await db
    .insertInto('deliveries')
    .values({ subscription, position, attempts: 0, dueAt: now() })
    .execute();
}
