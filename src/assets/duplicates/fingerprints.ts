import { buffer } from 'node:stream/consumers';
import { sql } from 'kysely';
import { comparerOf } from '../../processing/media/decoding/compare-previews.ts';
import { distanceBetween, keysOf } from '../../processing/media/decoding/fingerprint.ts';
import { MissingBlobError } from '../../storage/blobs/blob-store.ts';
import type { Blobs } from '../../storage/blobs/blobs.ts';
import type { Catalog, Tx } from '../../storage/catalog/catalog.ts';
import type { Version } from '../../storage/catalog/tables.ts';

/** These bound the work, even among thousands of pictures made from one template. */
const MOST_FINGERPRINTS = 200;
const MOST_PREVIEWS = 8;

/** Keys that differ only in their lowest bits share a lock. */
const KEYS_A_LOCK = 2 ** 30;

export type Claim = Pick<Version, 'fingerprintSeq' | 'pictureSince'>;

type IsAlike = (preview: Buffer) => Promise<boolean>;

interface Picture {
  version: Version;
  fingerprint: string | undefined;
  readPreview: () => Promise<Buffer>;
}

/**
 * Thrown to abort the transaction, because reading previews inside it would block other writers.
 */
class NeedsCloserLook extends Error {
  readonly seq: number;

  constructor(seq: number) {
    super(`Fingerprint ${seq} has to be compared by its preview.`);
    this.seq = seq;
  }
}

/**
 * Runs `commit`, whose transaction calls `claim` to get this picture's stored fingerprint: an
 * earlier copy's, or else a new one. If `claim` finds a likely copy, the previews are compared
 * outside the transaction and `commit` runs again.
 */
export async function withFingerprint<Result>(
  services: { catalog: Catalog; blobs: Blobs },
  picture: Picture,
  commit: (claim: (tx: Tx) => Promise<Claim>) => Promise<Result>,
): Promise<Result> {
  const verdicts = new Map<number, boolean>();
  let comparer: Promise<IsAlike> | undefined;
  const isAlike: IsAlike = async (other) =>
    (await (comparer ??= picture.readPreview().then(comparerOf)))(other);
  for (;;) {
    try {
      return await commit(async (tx) =>
        claimFor(tx, picture.version, await findOrAdd(tx, picture, verdicts)),
      );
    } catch (error) {
      if (!(error instanceof NeedsCloserLook)) throw error;
      verdicts.set(error.seq, await isCopyOf(services, picture.version, error.seq, isAlike));
    }
  }
}

async function findOrAdd(
  tx: Tx,
  { version, fingerprint }: Picture,
  verdicts: Map<number, boolean>,
): Promise<number | null> {
  if (!fingerprint) return null;
  const { db } = tx;
  const cells = Buffer.from(fingerprint, 'base64');
  const keys = keysOf(cells);
  // Lock the keys, so that two copies that arrive together cannot both miss each other.
  for (const lock of new Set(keys.map((key) => Math.floor(key / KEYS_A_LOCK)).sort())) {
    await tx.engine.lock(db, `fingerprints ${lock}`);
  }
  const nearby = await db
    .selectFrom('fingerprints')
    .select(['seq', 'cells'])
    .where('key', 'in', keys)
    .limit(MOST_FINGERPRINTS)
    .execute();
  const likely = nearby
    .map((stored) => ({ seq: stored.seq, distance: distanceBetween(cells, stored.cells) }))
    .filter(({ distance }) => distance <= 1)
    .sort((one, other) => one.distance - other.distance || one.seq - other.seq);
  if (likely.some(({ seq }) => seq === version.fingerprintSeq)) return version.fingerprintSeq;

  for (const { seq } of likely.slice(0, MOST_PREVIEWS)) {
    if (!verdicts.has(seq)) throw new NeedsCloserLook(seq);
    if (!verdicts.get(seq)) continue;
    await db.updateTable('fingerprints').set({ isShared: 1 }).where('seq', '=', seq).execute();
    return seq;
  }
  const added = db.insertInto('fingerprints').values({ key: keys[0], isShared: 0, cells });
  return (await added.returning('seq').executeTakeFirstOrThrow()).seq;
}

/**
 * A new version of the same picture keeps the asset's `pictureSince`, so that the asset does not
 * become a near-duplicate of its own later copies.
 */
async function claimFor(
  { db }: Tx,
  version: Version,
  fingerprintSeq: number | null,
): Promise<Claim> {
  if (fingerprintSeq === null) return { fingerprintSeq, pictureSince: null };
  const own = await db
    .selectFrom('versions')
    .select(['fingerprintSeq', 'pictureSince'])
    .where('assetId', '=', version.assetId)
    .execute();
  const earlier = own.find((each) => each.fingerprintSeq === fingerprintSeq);
  return { fingerprintSeq, pictureSince: earlier?.pictureSince ?? version.storedAt };
}

async function isCopyOf(
  { catalog, blobs }: { catalog: Catalog; blobs: Blobs },
  version: Version,
  seq: number,
  isAlike: IsAlike,
): Promise<boolean> {
  const holder = await catalog.db
    .selectFrom('versions')
    .innerJoin('renditions', (join) =>
      join
        .onRef('renditions.assetId', '=', 'versions.assetId')
        .onRef('renditions.arrival', '=', 'versions.arrival'),
    )
    .select(['versions.sha256 as original', 'renditions.sha256 as preview'])
    .where('fingerprintSeq', '=', seq)
    .where('renditions.name', '=', 'preview')
    .orderBy('pictureSince')
    .limit(1)
    .executeTakeFirst();
  if (!holder) return false;
  if (holder.original === version.sha256) return true;
  const theirs = await blobs.read(holder.preview).then(buffer, (error: unknown) => {
    // This asset should not fail because another asset's preview is missing.
    if (!(error instanceof MissingBlobError)) throw error;
  });
  return theirs !== undefined && isAlike(theirs);
}

/**
 * A purge deletes fingerprints too, because a fingerprint is a likeness of the picture. Those that
 * other assets use are kept.
 */
export async function dropFingerprintsOf({ db }: Tx, assetId: string): Promise<void> {
  const holders = db.selectFrom('versions').select('fingerprintSeq');
  const others = holders
    .where('assetId', '!=', assetId)
    .where('fingerprintSeq', '=', sql.ref<number>('fingerprints.seq'));
  await db
    .deleteFrom('fingerprints')
    .where('seq', 'in', holders.where('assetId', '=', assetId))
    .where((eb) => eb.not(eb.exists(others)))
    .execute();
}
