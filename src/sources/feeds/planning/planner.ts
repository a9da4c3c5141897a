import type { Downloader } from '../../../processing/fetching/downloader.ts';
import { describeLocation } from '../../../processing/fetching/locations.ts';
import { matches } from '../../../processing/rules/condition.ts';
import { placeholdersIn } from '../../../processing/rules/template.ts';
import type { Catalog } from '../../../storage/catalog/catalog.ts';
import type { Origin } from '../changes.ts';
import { withTotal } from '../counts.ts';
import { inputsOf, type Input } from '../reading/inputs.ts';
import { classify, isInPlace, isOlder, isChange, type Verdict } from './classify.ts';
import { DraftPlan } from './draft-plan.ts';
import { FileIdentifier, type Identified } from './identify-files.ts';
import { knownRecordsOf, type KnownRecord } from './known.ts';
import { mergeParts, type Merged } from './merge.ts';
import { partReader, type Part } from './parts.ts';
import type { Assignment, Plan } from './plan.ts';
import { seedOf } from './record-hash.ts';
import { isSameFile, lookAtFiles, unhashedFilesOf } from './replaced-files.ts';
import { spoolInput, type PartedInput } from './spool-input.ts';
import type { Spool, Spooled, Doubtful } from './spool.ts';
import { UndoneChanges, WAS_UNDONE } from './undone.ts';

/** The files of this many records are compared with undone ones side by side. */
const LOOK_AHEAD = 32;

interface MergedRecord extends Doubtful {
  /** The first record with its key in each input. */
  firsts: Spooled[];
  parts: Part[];
  assets: Merged[];
}

/** Reads a feed to its end and works out what is to change. It changes no asset. */
export class Planner {
  readonly #catalog: Catalog;
  readonly #downloader: Downloader;
  readonly #spool: Spool;
  readonly #job: Assignment;
  readonly #inputs: PartedInput[] = [];
  readonly #plan: DraftPlan;
  readonly #seed: number;
  /** Inputs that have an unreadable record, which could have been about any asset. */
  readonly #damaged = new Set<number>();
  /** The placeholders of the feed's `folder` that some record has a value for, in lower case. */
  readonly #filled = new Set<string>();
  readonly #identifier: FileIdentifier;
  /** Paths at which two folders or ZIPs have different files. */
  readonly #contested = { count: 0, example: '' };
  #undone: UndoneChanges | undefined;
  #hasKeyless = false;
  recordsRead = 0;

  constructor(catalog: Catalog, downloader: Downloader, spool: Spool, job: Assignment) {
    this.#catalog = catalog;
    this.#downloader = downloader;
    this.#spool = spool;
    this.#job = job;
    this.#seed = seedOf(job.feed);
    this.#identifier = new FileIdentifier(catalog.db, downloader, job);
    this.#plan = new DraftPlan(catalog, job, this.#identifier);
  }

  /** `scratch` is a folder for temporary files. */
  async run(scratch: string, onProgress: () => void): Promise<Plan> {
    const { row, feed } = this.#job;
    const { limit = Infinity, where } = row.options;
    const { counts } = this.#plan;
    for await (const input of inputsOf(feed, this.#downloader, scratch))
      await this.#read(input, onProgress);
    await lookAtFiles(this.#spool, feed, this.#downloader);
    const assetsInPlace = await this.#loadKnown();
    if (!row.options.reapply)
      this.#undone = await UndoneChanges.of(this.#catalog.db, this.#job, this.#identifier);

    counts.unchanged = this.#spool.setAsideUnchanged(where ? null : this.#seed);
    for (const record of this.#doubtfulRecords()) {
      if (this.#plan.taken >= limit) break;
      await this.#decideRecord(record);
      await this.#plan.storeIfFull();
    }
    if (feed.missing === 'retire' && !this.#isPartial) await this.#retireMissing();

    const { count, example } = this.#contested;
    if (count > 0)
      this.#plan.notes.push(
        `Paths at which several sources have different files, of which one is taken: ${count}. ${example}`,
      );
    if (where && withTotal(counts).records === 0)
      this.#plan.notes.push('No record matches `where`.');

    for (const field of placeholdersIn(feed.folder ?? '')) {
      if (this.recordsRead === 0 || this.#filled.has(field.toLowerCase())) continue;
      this.#plan.notes.push(
        `No record has a value for "${field}", which \`folder\` uses, so the filing rules choose the folders.`,
      );
    }
    return this.#plan.finish(assetsInPlace);
  }

  get #isPartial(): boolean {
    const { limit, where } = this.#job.row.options;
    return limit !== undefined || where !== undefined;
  }

  async #read({ read, notes = [], ...facts }: Input, onProgress: () => void): Promise<void> {
    const { feed } = this.#job;
    const index = this.#inputs.length;
    // The reader is not kept, since it may hold all of a workbook's text.
    const input = { ...facts, toPart: partReader(feed, facts, index, this.#filled) };
    this.#inputs.push(input);
    const { usable, hasKeyless, isDamaged, note } = await spoolInput(
      this.#spool,
      { ...input, read },
      index,
      {
        onSpooled: (key, part) => {
          for (const location of unhashedFilesOf(part, feed))
            this.#spool.addUnhashedFile(key, location);
        },
        onRecord: () => {
          if (++this.recordsRead % 5000 === 0) onProgress();
        },
        onUnusable: (position, fault) =>
          this.#plan.reject(this.#originOf('', { input: index, position }), fault),
      },
    );
    this.#plan.notes.push(...notes, ...(note ? [note] : []));
    this.#hasKeyless ||= hasKeyless;
    if (isDamaged) this.#damaged.add(index);
    await this.#plan.storeIfFull();

    const { sourceCounts } = this.#plan;
    const source =
      input.kind === 'folder metadata' ? input.name : describeLocation(input.source.path);
    sourceCounts[source] = (sourceCounts[source] ?? 0) + usable;
  }

  async #loadKnown(): Promise<number> {
    let inPlace = 0;
    for await (const page of knownRecordsOf(this.#catalog.db, this.#job.row.feed)) {
      for (const known of page) {
        this.#spool.addKnown(known);
        if (isInPlace(known)) inPlace++;
      }
    }
    return inPlace;
  }

  /** The records that may have changed, and that match the import's `where`. */
  *#doubtfulRecords(): Generator<MergedRecord> {
    const { row, feed, config } = this.#job;
    const dates = { ...feed, timeZone: config.timeZone };
    const ahead: MergedRecord[] = [];
    for (const doubtful of this.#spool.doubtful()) {
      const { key, spooled, files } = doubtful;
      const firsts = spooled.filter(({ input }, index) => spooled[index - 1]?.input !== input);
      const parts = firsts.map(({ input, record }) => this.#inputAt(input).toPart(record, true));
      const assets = mergeParts(parts, feed, dates, this.#seed, files);
      const { metadata } = assets[0] as Merged;
      if (!matches({ metadata: row.options.where }, { name: '', type: null, metadata })) continue;
      for (const file of assets) void this.#undone?.verdictOnFile(key, file);
      ahead.push({ ...doubtful, firsts, parts, assets });
      if (ahead.length > LOOK_AHEAD) yield* ahead.splice(0, 1);
    }
    yield* ahead;
  }

  async #decideRecord(record: MergedRecord): Promise<void> {
    const { key, spooled, known, unreadableIn, firsts, parts, assets } = record;
    const { isObsolete, hashes } = assets[0] as Merged;
    for (const repeat of spooled.filter((each) => !firsts.includes(each))) {
      if (this.#inputAt(repeat.input).repeats) continue;
      this.#plan.reject(
        this.#originOf(key, repeat),
        'an earlier record in this file has the same key',
      );
    }
    const marks = new Set(parts.flatMap(({ file }) => file?.mark ?? []));
    if (marks.size > 1 && this.#contested.count++ === 0) {
      const { input } = firsts[parts.findIndex(({ file }) => file)] as Spooled;
      this.#contested.example = `${key} comes from ${this.#inputAt(input).name}.`;
    }
    const lacking = [...this.#damaged, ...unreadableIn].find(
      (input) => !spooled.some((each) => each.input === input),
    );

    const identified = await this.#identifier.identify(key, assets, known);
    const keys = identified.map((each) => each.key);
    let isTrusted = lacking === undefined;
    for (const [index, merged] of assets.entries()) {
      const identity = identified[index] as Identified;
      const assetKey = identity.key;
      const name =
        (merged.sharesName && assetKey !== key ? undefined : merged.name) ??
        merged.attachment?.name;
      const own = known.find((each) => each.key === assetKey);
      let verdict = await this.#classify(merged, identity, own);
      if (lacking !== undefined && isChange(verdict)) {
        const reason = `what ${this.#inputAt(lacking).name} says of it may be in a record that could not be read`;
        verdict = { count: 'rejected', reason };
      }
      if (this.#undone && isChange(verdict)) {
        const onFile = await this.#undone.verdictOnFile(key, merged);
        verdict = (await this.#undone.verdictOnMetadata(assetKey, merged)) ?? onFile ?? verdict;
        // The files that a bad one was to replace are part of the same mistake.
        if (onFile) isTrusted = false;
      }
      // A file that is still arriving may turn out to be the one that seems dropped.
      isTrusted &&= verdict.count !== 'rejected' && !merged.isWaiting;
      await this.#plan.add(
        verdict,
        { ...merged, name },
        this.#originOf(assetKey, spooled[0] as Spooled),
        own,
      );
      if (verdict.count === 'obsolete' && verdict.retires && !this.#isPartial)
        await this.#retire(assetKey, merged.hashes.rawRecordHash, merged.hashes.modifiedAt);
    }

    for (const other of known.filter((each) => isInPlace(each) && !keys.includes(each.key))) {
      if (isOlder(hashes, other) || this.#isPartial) continue;
      if (isObsolete) await this.#retire(other.key, hashes.rawRecordHash, hashes.modifiedAt);
      else if (isTrusted) this.#spool.addDropped(other.key);
    }
  }

  async #classify(
    merged: Merged,
    { doubt, hasSameBytes }: Identified,
    known: KnownRecord | undefined,
  ): Promise<Verdict> {
    if (doubt && !merged.isWaiting) return { count: 'rejected', reason: doubt };
    const verdict = classify(merged, known);
    if (verdict.count !== 'replaced' || !known) return verdict;
    const reach = { db: this.#catalog.db, downloader: this.#downloader };
    if (!hasSameBytes && !(await isSameFile(reach, this.#job.row.feed, merged, known)))
      return verdict;
    return classify(merged, { ...known, contentRevision: merged.hashes.contentRevision });
  }

  async #retireMissing(): Promise<void> {
    const wholeFeed = this.#spool.checksum();
    for (const key of this.#spool.missing()) {
      if (this.#hasKeyless) {
        this.#plan.notes.push(
          "Nothing was retired as missing, since a record's key could not be read.",
        );
        return;
      }
      await this.#retire(key, wholeFeed);
      await this.#plan.storeIfFull();
    }
  }

  async #retire(
    key: string,
    causeHash: number | null,
    modifiedAt: string | null = null,
  ): Promise<void> {
    if (await this.#undone?.hasRetirement(key, causeHash)) this.#plan.passOver(WAS_UNDONE);
    else this.#plan.retire(key, causeHash, modifiedAt);
  }

  #originOf(key: string, { input, position }: Omit<Spooled, 'record'>): Origin {
    const { name, unit } = this.#inputAt(input);
    return { key, file: name, position: unit === 'file' ? '' : `${unit} ${position}` };
  }

  #inputAt(index: number): PartedInput {
    return this.#inputs[index] as PartedInput;
  }
}
