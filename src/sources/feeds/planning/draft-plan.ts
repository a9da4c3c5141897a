import mime from 'mime-types';
import { folderFor } from '../../../assets/filing/folder-for.ts';
import { candidatePaths, nameInUrl } from '../../../assets/filing/names.ts';
import type { Catalog } from '../../../storage/catalog/catalog.ts';
import { PlanWriter, type Origin, type Upsert } from '../changes.ts';
import { noCounts } from '../counts.ts';
import type { Verdict } from './classify.ts';
import { Forecast } from './forecast.ts';
import { holdReasons } from './holds.ts';
import type { FileIdentifier } from './identify-files.ts';
import type { KnownRecord } from './known.ts';
import type { Merged } from './merge.ts';
import type { Assignment, Plan } from './plan.ts';
import type { FileState } from './replaced-files.ts';
import { UnreviewedChanges } from './unreviewed.ts';

const EXAMPLES_OF_EACH = 5;

/** A plan while it is being made. It stores each change, and keeps the counts, examples and notes. */
export class DraftPlan {
  readonly counts = noCounts();
  readonly sourceCounts: Plan['sourceCounts'] = {};
  readonly notes: string[] = [];
  /** How many records count towards the import's `limit`. */
  taken = 0;
  readonly #job: Assignment;
  readonly #writer: PlanWriter;
  readonly #unreviewed: UnreviewedChanges;
  readonly #forecast: Forecast;
  readonly #examples: Plan['examples'] = [];
  readonly #passedOver = new Map<string, number>();
  #mayBeReplaced = 0;
  #retries = 0;

  constructor(catalog: Catalog, job: Assignment, identifier: FileIdentifier) {
    const { row, config } = job;
    this.#job = job;
    this.#writer = new PlanWriter(catalog, row.id, job.planId);
    this.#unreviewed = new UnreviewedChanges(catalog.db, config, row.feed, identifier);
    this.#forecast = new Forecast(catalog.db, row.feed, config.limits.fileSize);
  }

  async add(
    verdict: Verdict,
    merged: Merged,
    origin: Origin,
    known: KnownRecord | undefined,
  ): Promise<void> {
    const { row } = this.#job;
    const { url = '', sidecarUrl, name, folder, metadata, hashes } = merged;
    if (verdict.count === 'rejected') this.reject(origin, verdict.reason);
    else if (verdict.count === 'obsolete') this.counts.obsolete++;
    else if (verdict.count === 'unchanged') {
      this.counts.unchanged++;
      if (verdict.because) this.passOver(verdict.because);
      if (verdict.refreshes && !row.options.dryRun)
        this.#writer.refresh(row.feed, origin.key, hashes);
    } else {
      await this.#addChange(
        { kind: verdict.count, ...origin, url, sidecarUrl, name, folder, metadata, hashes },
        known,
        merged.fileState,
      );
    }
  }

  retire(key: string, causeHash: number | null, modifiedAt: string | null): void {
    this.counts.retired++;
    this.#example('retired', key, () => null);
    if (!this.#job.row.options.dryRun)
      this.#writer.add({ kind: 'retired', key, modifiedAt, causeHash });
  }

  reject(origin: Origin, reason: string): void {
    this.counts.rejected++;
    this.#writer.reject(origin, reason);
  }

  passOver(because: string): void {
    this.#passedOver.set(because, (this.#passedOver.get(because) ?? 0) + 1);
  }

  async storeIfFull(): Promise<void> {
    if (this.#writer.isFull) await this.#writer.flush();
  }

  /** Stores what is left, and gives the plan with any reasons to hold it. */
  async finish(assetsInPlace: number): Promise<Plan> {
    await this.#writer.flush();
    const { planId: id, row, feed, earlierSourceCounts } = this.#job;
    const { counts, sourceCounts, notes } = this;
    for (const [because, count] of this.#passedOver)
      notes.push(`Unchanged because ${because}: ${count}.`);
    if (row.options.dryRun && this.#retries > 0)
      notes.push(`Failed before, and may fail again: ${this.#retries}.`);

    const { changes } = this.#writer;
    const plan = { id, counts, sourceCounts, notes, changes, mayBeReplaced: this.#mayBeReplaced };
    const isManual = feed.approval !== 'auto';
    const reasons = holdReasons({ ...plan, earlierSourceCounts, assetsInPlace, isManual });
    const tooMany = await this.#unreviewed.holdReason();
    if (!tooMany) return { ...plan, holdReasons: reasons, examples: this.#examples };
    const others = this.#examples.filter(
      ({ change }) => change === 'created' || change === 'retired',
    );
    return {
      ...plan,
      holdReasons: [...reasons, tooMany],
      examples: [...this.#unreviewed.examples, ...others],
    };
  }

  /** The change is planned as the record asks for it, but counted as it is expected to turn out. */
  async #addChange(change: Upsert, known?: KnownRecord, listed?: FileState): Promise<void> {
    const outcome = await this.#forecast.of(change, known, listed);
    const isUncertain = 'isUncertain' in outcome;
    this.counts[outcome.count]++;
    if (isUncertain) this.#mayBeReplaced++;
    if (outcome.count === 'failed') this.#writer.expectFailure(change, outcome.reason);

    // Retries of failed assets do not count towards the limit, or they could use it up on every run.
    if (!known || known.state === 'present' || known.state === 'retired') this.taken++;
    else if (outcome.count !== 'failed') this.#retries++;
    const label = isUncertain ? 'may be replaced' : outcome.count;
    this.#example(label, change.key, () => this.#pathOf(change));
    if (!this.#job.row.options.dryRun) this.#writer.add(change);
    // With the same bytes, a sidecar can still change any field.
    const isSameContent = outcome.count === 'updated' && !change.sidecarUrl;
    await this.#unreviewed.add({ ...change, kind: isSameContent ? 'updated' : change.kind, label });
  }

  #example(change: string, key: string, pathOf: () => string | null): void {
    if (this.#examples.filter((each) => each.change === change).length < EXAMPLES_OF_EACH)
      this.#examples.push({ change, key, path: pathOf() });
  }

  /** Predicts the path, guessing the type from the name. The real type is detected from the bytes later. */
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
}
