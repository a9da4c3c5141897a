import { changesBetween } from '../../../assets/approval/changes.ts';
import { needsNoReview, stagesNeeded, rulesFor } from '../../../assets/approval/rules.ts';
import { statesOf } from '../../../assets/life-cycle/load.ts';
import { factsOf, metadataOf } from '../../../assets/metadata/layers.ts';
import type { VersionRecord } from '../../../assets/records/records.ts';
import { newestOf, type AssetState } from '../../../assets/records/state.ts';
import { publicMetadataOf } from '../../../assets/release/released.ts';
import type { Metadata } from '../../../platform/metadata.ts';
import type { Db } from '../../../storage/catalog/catalog.ts';
import { senderName } from '../../../storage/catalog/feed-of.ts';
import type { Config } from '../../services.ts';
import type { Upsert } from '../changes.ts';
import type { Plan } from './plan.ts';

/** `label` is what an example calls the change. */
type Labelled = Upsert & { label: string };

const LEAST_TO_HOLD = 100;
const BATCH = 500;
const EXAMPLES = 5;

/**
 * Counts the live assets whose file or public fields an import would change with no review. A change to
 * that many is more likely a fault of the feed than news, and it would be out before anyone saw it.
 */
export class UnreviewedChanges {
  readonly examples: Plan['examples'] = [];
  readonly #db: Db;
  readonly #config: Config;
  readonly #feed: string;
  #waiting: Labelled[] = [];
  #count = 0;
  #live: number | undefined;

  constructor(db: Db, config: Config, feed: string) {
    this.#db = db;
    this.#config = config;
    this.#feed = feed;
  }

  async add(change: Labelled): Promise<void> {
    if (change.kind !== 'created' && !this.#isTooMany) this.#waiting.push(change);
    if (this.#waiting.length >= BATCH) await this.#countWaiting();
  }

  /** Why the import is to be held, if it is. */
  async holdReason(): Promise<string | undefined> {
    if (this.#count + this.#waiting.length > LEAST_TO_HOLD) await this.#countWaiting();
    if (!this.#isTooMany) return undefined;
    return `With no review, it would change the file or a public field of more than a quarter of the feed's ${this.#live} live assets.`;
  }

  get #isTooMany(): boolean {
    return this.#count > Math.max(LEAST_TO_HOLD, (this.#live ?? 0) / 4);
  }

  async #countWaiting(): Promise<void> {
    const changes = new Map(this.#waiting.splice(0).map((change) => [change.key, change]));
    const live = this.#db
      .selectFrom('assets')
      .where('space', '=', this.#feed)
      .where('liveRevision', 'is not', null)
      .where('deletedAt', 'is', null)
      .where('retiredAt', 'is', null);
    this.#live ??= (
      await live.select((eb) => eb.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()
    ).count;
    const assets = await live
      .selectAll()
      .where('externalId', 'in', ['', ...changes.keys()])
      .execute();
    for (const state of await statesOf(this.#db, assets)) {
      const change = changes.get(state.asset.externalId ?? '');
      if (change) this.#countOne(state, change);
    }
  }

  #countOne(state: AssetState, { kind, label, key, metadata: supplied }: Labelled): void {
    const before = newestOf(state);
    const after = {
      ...before,
      version: { ...before.version, supplied, receivedBy: senderName(this.#feed) },
    };
    const all = changesBetween(metadataOf(before), metadataOf(after));
    const isMinor =
      kind === 'updated' && needsNoReview(this.#config, state.asset, senderName(this.#feed), all);
    const needsReview =
      !isMinor && stagesNeeded(rulesFor(this.#config, after), factsOf(after), false).length > 0;
    const publicOf = (record: VersionRecord): Metadata =>
      publicMetadataOf({ metadata: metadataOf(record), terms: [] }, this.#config.publicFields);
    const changes = changesBetween(publicOf(before), publicOf(after));
    if (needsReview || (kind === 'updated' && changes.length === 0)) return;
    if (this.#count++ < EXAMPLES)
      this.examples.push({ change: label, key, path: state.asset.path, changes });
  }
}
