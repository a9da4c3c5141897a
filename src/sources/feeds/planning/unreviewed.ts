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
import { lastSentBy } from '../../urls/last-sent.ts';
import type { Upsert } from '../changes.ts';
import type { FileIdentifier } from './identify-files.ts';
import { differInUrlAlone } from './merge.ts';
import type { Plan } from './plan.ts';
import { hashOfText } from './record-hash.ts';

/** `label` is what an example calls the change. */
type Labelled = Upsert & { label: string };

const LEAST_TO_HOLD = 100;
const BATCH = 500;
const EXAMPLES = 5;
const SAMPLE = 64;

/** A live asset of which nothing is known to change but the URL, which may only have a new token. */
interface Readdressed {
  change: Labelled;
  newest: VersionRecord;
  /** The lowest make up the sample. */
  lot: number;
}

/**
 * Counts the live assets whose file or public fields an import would change with no review. A change to
 * that many is more likely a fault of the feed than news, and it would be out before anyone saw it.
 */
export class UnreviewedChanges {
  readonly examples: Plan['examples'] = [];
  readonly #db: Db;
  readonly #config: Config;
  readonly #feed: string;
  readonly #identifier: FileIdentifier;
  #waiting: Labelled[] = [];
  #count = 0;
  #readdressed = 0;
  #sample: Readdressed[] = [];
  #live: number | undefined;

  constructor(db: Db, config: Config, feed: string, identifier: FileIdentifier) {
    this.#db = db;
    this.#config = config;
    this.#feed = feed;
    this.#identifier = identifier;
  }

  async add(change: Labelled): Promise<void> {
    if (change.kind !== 'created' && !this.#isTooMany) this.#waiting.push(change);
    if (this.#waiting.length >= BATCH) await this.#countWaiting();
  }

  /** Why the import is to be held, if it is. */
  async holdReason(): Promise<string | undefined> {
    if (this.#count + this.#readdressed + this.#waiting.length > LEAST_TO_HOLD)
      await this.#countWaiting();
    if (!this.#isTooMany && this.#count + this.#readdressed > this.#most) await this.#countSample();
    if (!this.#isTooMany) return undefined;
    return `With no review, it would change the file or a public field of more than a quarter of the feed's ${this.#live} live assets.`;
  }

  get #isTooMany(): boolean {
    return this.#count > this.#most;
  }

  get #most(): number {
    return Math.max(LEAST_TO_HOLD, (this.#live ?? 0) / 4);
  }

  /** Goes by the share of the sample that has other bytes, and doubles it so that chance lets no bad import pass. */
  async #countSample(): Promise<void> {
    let differing = 0;
    for (const { change, newest } of this.#sample) {
      const { id: assetId, path } = newest.asset;
      const sent = await lastSentBy(this.#db, { assetId, receivedBy: senderName(this.#feed) });
      const digest = await this.#identifier.digestOf(change).catch(() => '');
      if ([newest.version.sha256, sent?.sha256].includes(digest)) continue;
      differing++;
      this.#example({ change: change.label, key: change.key, path, changes: [] });
    }
    this.#count += this.#readdressed * Math.min(1, (2 * differing) / this.#sample.length);
  }

  #example(example: Plan['examples'][number]): void {
    if (this.examples.length < EXAMPLES) this.examples.push(example);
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
    this.#sample = this.#sample.sort((one, other) => one.lot - other.lot).slice(0, SAMPLE);
  }

  #countOne(state: AssetState, change: Labelled): void {
    const { kind, label, key, metadata: supplied } = change;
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
    const { path } = state.asset;
    if (changes.length === 0 && differInUrlAlone(change.hashes, state.asset)) {
      this.#readdressed++;
      this.#sample.push({ change, newest: before, lot: hashOfText(key) });
    } else {
      this.#count++;
      this.#example({ change: label, key, path, changes });
    }
  }
}
