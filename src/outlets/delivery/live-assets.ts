import { sql, type SqlBool } from 'kysely';
import { pathKey } from '../../assets/filing/names.ts';
import { formerHolderOf } from '../../assets/filing/paths.ts';
import { liveRenditionsOf, type LiveRendition } from '../../assets/release/live-renditions.ts';
import { findReleased, releasedAssets, type Released } from '../../assets/release/released.ts';
import { batched } from '../../platform/batched.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Metadata } from '../../platform/metadata.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { requireOpen } from '../../storage/catalog/closure.ts';

const COLUMNS = [
  ...(['snapshots.assetId', 'snapshots.path', 'snapshots.name', 'metadata', 'expiresAt'] as const),
  ...(['sha256', 'bytes', 'type', 'width', 'height', 'derived'] as const),
];

/** As much of a public asset as delivery needs. Every request reads it, so it is kept small. */
export interface Deliverable extends Pick<
  Released,
  'assetId' | 'path' | 'name' | 'metadata' | 'expiresAt' | 'sha256' | 'bytes' | 'type'
> {
  width: number | null;
  height: number | null;
  /** What the decoder found, which no sender or editor can overrule. */
  derived: Metadata;
  /** The hash of its preview. A file that has none could not be decoded, or is over a limit. */
  preview: string | null;
}

const PREVIEW = sql`(select made.sha256 from live_renditions as made
  where made.asset_id = snapshots.asset_id and made.name = 'preview')`.as('preview');

const IS_OPEN = sql<SqlBool>`not exists (select 1 from markers where name = 'closed')`;

/** An asset that may not be shown gets the same error as one that does not exist. */
export function noSuchPicture(): Refusal {
  return new Refusal('not-found', 'There is no such picture.');
}

/** Asks the catalog anew for every request. Requests that arrive together share one query. */
export class LiveAssets {
  readonly #db: Db;
  readonly #byId = batched((ids) => this.#load('id', ids));
  readonly #byPath = batched((keys) => this.#load('path', keys));
  readonly #renditions = batched(async (ids) => {
    const all = await liveRenditionsOf(this.#db, ids);
    return new Map(ids.map((id) => [id, all.filter(({ assetId }) => assetId === id)]));
  });

  constructor(db: Db) {
    this.#db = db;
  }

  /** Every path ends in an extension, and no id has a dot. */
  find(idOrPath: string): Promise<Deliverable | undefined> {
    return idOrPath.includes('.') ? this.#byPath(pathKey(`/${idOrPath}`)) : this.#byId(idOrPath);
  }

  /** For an address at which `find` has found nothing: the path that its asset has moved to. */
  async movedTo(path: string): Promise<string> {
    await requireOpen(this.#db);
    const id = await formerHolderOf(this.#db, `/${path}`);
    const [moved] = id ? await findReleased(this.#db, [id]) : [];
    if (!moved) throw noSuchPicture();
    return moved.path;
  }

  async renditionsOf({ assetId }: Deliverable): Promise<LiveRendition[]> {
    return (await this.#renditions(assetId)) ?? [];
  }

  async #load(by: 'id' | 'path', keys: string[]): Promise<Map<string, Deliverable>> {
    const holders = this.#db.selectFrom('paths').select('paths.assetId').where('key', 'in', keys);
    const assets = await releasedAssets(this.#db)
      .clearSelect()
      .select([...COLUMNS, PREVIEW])
      .where('snapshots.assetId', 'in', by === 'id' ? keys : holders)
      .where(IS_OPEN)
      .$castTo<Deliverable>()
      .execute();
    // An asset also holds the path that it is only proposed to have, and is not found by that.
    return new Map(assets.map((it) => [by === 'id' ? it.assetId : pathKey(it.path), it]));
  }
}
