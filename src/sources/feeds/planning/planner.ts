import mime from 'mime-types';
import { folderFor } from '../../../assets/filing/folder-for.ts';
import { candidatePaths, nameInUrl } from '../../../assets/filing/names.ts';
import type { Downloader } from '../../../processing/fetching/downloader.ts';
import { describeLocation } from '../../../processing/fetching/locations.ts';
import { matches } from '../../../processing/rules/condition.ts';
import { placeholdersIn } from '../../../processing/rules/template.ts';
import type { Catalog } from '../../../storage/catalog/catalog.ts';
import type { ImportRow } from '../../../storage/catalog/tables.ts';
import type { Config } from '../../services.ts';
import { PlanWriter, type Origin, type Upsert } from '../changes.ts';
import type { Feed } from '../config.ts';
import { noCounts, withTotal } from '../counts.ts';
import { inputsOf, type Input } from '../reading/inputs.ts';
import { classify, isInPlace, isOlder, isChange, type Verdict } from './classify.ts';
import { Forecast } from './forecast.ts';
import { holdReasons } from './holds.ts';
import { FileIdentifier, type Identified } from './identify-files.ts';
import { knownRecordsOf, type KnownRecord } from './known.ts';
import { mergeParts, type Merged } from './merge.ts';
import { partReader } from './parts.ts';
import type { Plan } from './plan.ts';
import { seedOf } from './record-hash.ts';
import { isSameFile, lookAtFiles, unhashedFilesOf, type FileState } from './replaced-files.ts';
import { spoolInput, type PartedInput } from './spool-input.ts';
import type { Spool, Spooled, Doubtful } from './spool.ts';
import { UndoneChanges } from './undone.ts';
import { UnreviewedChanges } from './unreviewed.ts';

export interface Assignment {
  planId: string;
  row: ImportRow;
  config: Config;
  feed: Feed;
  earlierSourceCounts: Plan['sourceCounts'];
}

const EXAMPLES_OF_EACH = 5;
const WAS_UNDONE = 'an import of the same was undone (`--reapply` takes it all the same)';

/** Reads a feed to its end and works out what is to change. It changes no asset. */
export class Planner {
  readonly #catalog: Catalog;
  readonly #downloader: Downloader;
  readonly #spool: Spool;
  readonly #job: Assignment;
  readonly #inputs: PartedInput[] = [];
  readonly #writer: PlanWriter;
  readonly #plan: Required<Plan>;
  readonly #seed: number;
  /** Inputs that have an unreadable record, which could have been about any asset. */
  readonly #damaged = new Set<number>();
  readonly #passedOver = new Map<string, number>();
  /** The placeholders of the feed's `folder` that some record has a value for, in lower case. */
  readonly #filled = new Set<string>();
  readonly #unreviewed: UnreviewedChanges;
  readonly #forecast: Forecast;
  readonly #identifier: FileIdentifier;
  /** Paths at which two folders or ZIPs have different files. */
  readonly #contested = { count: 0, example: '' };
  #undone: UndoneChanges | undefined;
  #hasKeyless = false;
  #taken = 0;
  #retries = 0;
  recordsRead = 0;

  constructor(catalog: Catalog, downloader: Downloader, spool: Spool, job: Assignment) {
    const { feed, planId: id } = job;
    this.#catalog = catalog;
    this.#downloader = downloader;
    this.#spool = spool;
    this.#job = job;
    this.#writer = new PlanWriter(catalog, job.row.id, id);
    this.#plan = {
      id,
      counts: noCounts(),
      mayBeReplaced: 0,
      changes: 0,
      sourceCounts: {},
      holdReasons: [],
      notes: [],
      examples: [],
    };
    this.#seed = seedOf(feed);
    this.#unreviewed = new UnreviewedChanges(catalog.db, job.config, job.row.feed);
    this.#forecast = new Forecast(catalog.db, job.row.feed, job.config.limits.fileSize);
    this.#identifier = new FileIdentifier(catalog.db, downloader, job);
  }

  /** `scratch` is a folder for temporary files. */
  async run(scratch: string, onProgress: () => void): Promise<Plan> {
    const { row, feed, earlierSourceCounts } = this.#job;
    const { limit = Infinity, where } = row.options;
    const { counts } = this.#plan;
    for await (const input of inputsOf(feed, this.#downloader, scratch))
      await this.#read(input, onProgress);
    await lookAtFiles(this.#spool, feed, this.#downloader);
    const assetsInPlace = await this.#loadKnown();
    if (!row.options.reapply) this.#undone = await UndoneChanges.of(this.#catalog.db, row.feed);

    counts.unchanged = this.#spool.setAsideUnchanged(where ? null : this.#seed);
    for (const doubtful of this.#spool.doubtful()) {
      if (this.#taken >= limit) break;
      await this.#decideRecord(doubtful);
      if (this.#writer.isFull) await this.#writer.flush();
    }
    if (feed.missing === 'retire' && !this.#isPartial) await this.#retireMissing();
    await this.#writer.flush();

    for (const [because, count] of this.#passedOver)
      this.#plan.notes.push(`Unchanged because ${because}: ${count}.`);
    const { count, example } = this.#contested;
    if (count > 0)
      this.#plan.notes.push(
        `Paths at which several sources have different files, of which one is taken: ${count}. ${example}`,
      );
    if (row.options.dryRun && this.#retries > 0)
      this.#plan.notes.push(`Failed before, and may fail again: ${this.#retries}.`);
    if (where && withTotal(counts).records === 0)
      this.#plan.notes.push('No record matches `where`.');

    for (const field of placeholdersIn(feed.folder ?? '')) {
      if (this.recordsRead === 0 || this.#filled.has(field.toLowerCase())) continue;
      this.#plan.notes.push(
        `No record has a value for "${field}", which \`folder\` uses, so the filing rules choose the folders.`,
      );
    }

    const isManual = feed.approval !== 'auto';
    const stakes = { ...this.#plan, earlierSourceCounts, assetsInPlace, isManual };
    const plan = { ...this.#plan, changes: this.#writer.changes, holdReasons: holdReasons(stakes) };
    const tooMany = await this.#unreviewed.holdReason();
    if (!tooMany) return plan;
    const others = plan.examples.filter(
      ({ change }) => change === 'created' || change === 'retired',
    );
    return {
      ...plan,
      holdReasons: [...plan.holdReasons, tooMany],
      examples: [...this.#unreviewed.examples, ...others],
    };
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
          this.#reject(this.#originOf('', { input: index, position }), fault),
      },
    );
    this.#plan.notes.push(...notes, ...(note ? [note] : []));
    this.#hasKeyless ||= hasKeyless;
    if (isDamaged) this.#damaged.add(index);
    await this.#writer.flush();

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

  async #decideRecord({ key, spooled, known, unreadableIn, files }: Doubtful): Promise<void> {
    const { row, feed, config } = this.#job;
    const firsts = spooled.filter(({ input }, index) => spooled[index - 1]?.input !== input);
    const parts = firsts.map(({ input, record }) => this.#inputAt(input).toPart(record, true));
    const assets = mergeParts(
      parts,
      feed,
      { ...feed, timeZone: config.timeZone },
      this.#seed,
      files,
    );
    const { metadata, isObsolete, hashes } = assets[0] as Merged;
    if (!matches({ metadata: row.options.where }, { name: '', type: null, metadata })) return;

    for (const repeat of spooled.filter((each) => !firsts.includes(each))) {
      if (this.#inputAt(repeat.input).repeats) continue;
      this.#reject(this.#originOf(key, repeat), 'an earlier record in this file has the same key');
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
      let verdict = await this.#classify(
        merged,
        identity,
        known.find((each) => each.key === assetKey),
      );
      if (lacking !== undefined && isChange(verdict)) {
        const reason = `what ${this.#inputAt(lacking).name} says of it may be in a record that could not be read`;
        verdict = { count: 'rejected', reason };
      }
      if (isChange(verdict) && (await this.#undone?.hasRecord(assetKey, merged.hashes)))
        verdict = { count: 'unchanged', because: WAS_UNDONE };
      // A file that is still arriving may turn out to be the one that seems dropped.
      isTrusted &&= verdict.count !== 'rejected' && !merged.isWaiting;
      await this.#take(
        verdict,
        { ...merged, name },
        this.#originOf(assetKey, spooled[0] as Spooled),
        known,
      );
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

  async #take(
    verdict: Verdict,
    merged: Merged,
    origin: Origin,
    known: KnownRecord[],
  ): Promise<void> {
    if (verdict.count === 'rejected') return this.#reject(origin, verdict.reason);
    const { row } = this.#job;
    const { key } = origin;
    const { url = '', sidecarUrl, name, folder, metadata, hashes } = merged;
    if (verdict.count === 'obsolete') {
      this.#plan.counts.obsolete++;
      if (verdict.retires && !this.#isPartial)
        await this.#retire(key, hashes.rawRecordHash, hashes.modifiedAt);
    } else if (verdict.count === 'unchanged') {
      this.#plan.counts.unchanged++;
      const { because } = verdict;
      if (because) this.#passOver(because);
      if (verdict.refreshes && !row.options.dryRun) this.#writer.refresh(row.feed, key, hashes);
    } else {
      await this.#addChange(
        { kind: verdict.count, ...origin, url, sidecarUrl, name, folder, metadata, hashes },
        known.find((each) => each.key === key),
        merged.fileState,
      );
    }
  }

  /** The change is planned as the record asks for it, but counted as it is expected to turn out. */
  async #addChange(change: Upsert, known?: KnownRecord, listed?: FileState): Promise<void> {
    const outcome = await this.#forecast.of(change, known, listed);
    const isUncertain = 'isUncertain' in outcome;
    this.#plan.counts[outcome.count]++;
    if (isUncertain) this.#plan.mayBeReplaced++;
    if (outcome.count === 'failed') this.#writer.expectFailure(change, outcome.reason);

    // Retries of failed assets do not count towards the limit, or they could use it up on every
    // run.
    if (!known || known.state === 'present' || known.state === 'retired') this.#taken++;
    else if (outcome.count !== 'failed') this.#retries++;
    const label = isUncertain ? 'may be replaced' : outcome.count;
    this.#example(label, change.key, () => this.#pathOf(change));
    if (!this.#job.row.options.dryRun) this.#writer.add(change);
    // With the same bytes, a sidecar can still change any field.
    const isSameContent = outcome.count === 'updated' && !change.sidecarUrl;
    await this.#unreviewed.add({ ...change, kind: isSameContent ? 'updated' : change.kind, label });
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
      if (this.#writer.isFull) await this.#writer.flush();
    }
  }

  #passOver(because: string): void {
    this.#passedOver.set(because, (this.#passedOver.get(because) ?? 0) + 1);
  }

  async #retire(
    key: string,
    causeHash: number | null,
    modifiedAt: string | null = null,
  ): Promise<void> {
    if (await this.#undone?.hasRetirement(key, causeHash)) return this.#passOver(WAS_UNDONE);
    this.#plan.counts.retired++;
    this.#example('retired', key, () => null);
    if (!this.#job.row.options.dryRun)
      this.#writer.add({ kind: 'retired', key, modifiedAt, causeHash });
  }

  #reject(origin: Origin, reason: string): void {
    this.#plan.counts.rejected++;
    this.#writer.reject(origin, reason);
  }

  #example(change: string, key: string, pathOf: () => string | null): void {
    const { examples } = this.#plan;
    if (examples.filter((each) => each.change === change).length < EXAMPLES_OF_EACH)
      examples.push({ change, key, path: pathOf() });
  }

  /**
   * Predicts the path, guessing the type from the name. The real type is detected from the bytes
   * later.
   */
  #pathOf({ url, name = nameInUrl(url), folder, metadata }: Upsert): string | null {
    const facts = { name, type: mime.lookup(name) || null, metadata };
    const filed = folderFor(
      this.#job.config,
      { space: this.#job.row.feed, allowedFolders: null },
      folder ?? null,
      facts,
    );
    return candidatePaths(filed, name, [], '')[0] ?? null;
  }

  #originOf(key: string, { input, position }: Omit<Spooled, 'record'>): Origin {
    const { name, unit } = this.#inputAt(input);
    return { key, file: name, position: unit === 'file' ? '' : `${unit} ${position}` };
  }

  #inputAt(index: number): PartedInput {
    return this.#inputs[index] as PartedInput;
  }
}
