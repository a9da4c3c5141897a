import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createDownloader } from '../../src/processing/fetching/downloader.ts';
import { configSchema } from '../../src/runtime/config/schema.ts';
import { applyNext } from '../../src/sources/feeds/apply.ts';
import { changesFrom } from '../../src/sources/feeds/changes.ts';
import { describeImport } from '../../src/sources/feeds/describe-import.ts';
import { findImport, lockImport, requestImport } from '../../src/sources/feeds/imports.ts';
import { problemsOf } from '../../src/sources/feeds/report.ts';
import { adoptPlan, lastSourceCounts } from '../../src/sources/feeds/plan-import.ts';
import { Planner } from '../../src/sources/feeds/planning/planner.ts';
import { Spool } from '../../src/sources/feeds/planning/spool.ts';
import { PRIORITY } from '../../src/storage/catalog/outbox.ts';
import { scratchFolder } from './scratch.ts';

export const jsonLines = (records) =>
  records.map((record) => `${JSON.stringify(record)}\n`).join('');

let feeds = 0;

/** A feed that is planned and applied in this process, on a real catalog, with no pipeline behind it. */
export class TestFeed {
  name = `feed${++feeds}`;
  folder = scratchFolder();

  constructor(services, settings) {
    this.services = services;
    const feed = { downloadsPerHost: 1000, ...settings };
    const whole = { fetch: { allowHosts: ['127.0.0.1'] }, feeds: { [this.name]: feed } };
    this.config = configSchema(this.folder).parse(whole);
  }

  write(name, content) {
    mkdirSync(path.dirname(path.join(this.folder, name)), { recursive: true });
    writeFileSync(
      path.join(this.folder, name),
      Array.isArray(content) ? jsonLines(content) : content,
    );
    return this;
  }

  /** Gives the import, with its non-zero `counts`, its `changes` and its report's `problems`. */
  async run(options = {}) {
    const { catalog } = this.services;
    const row = await requestImport(catalog, this.name, options, 'test');
    const plan = await this.#plan(row);
    await catalog.write((tx) => adoptPlan(tx, row, plan));
    const changes = plan.changes > 0 ? await changesFrom(catalog.db, row.id, plan.id, 0) : [];
    return { ...(await this.finish(row.id)), changes };
  }

  async finish(id) {
    const { catalog } = this.services;
    while ((await findImport(catalog.db, id)).state === 'running') {
      await catalog.write(async (tx) => {
        const row = await lockImport(tx, id);
        if (!(await applyNext(tx, { ...this.services, config: this.config }, row, row.plan)))
          await passThrough(tx);
      });
    }
    const row = await findImport(catalog.db, id);
    const view = await describeImport(catalog.db, row);
    const problems = [];
    for await (const problem of problemsOf(catalog.db, row)) problems.push(problem);
    return {
      ...view,
      problems,
      counts: Object.fromEntries(Object.entries(view.counts).filter(([, n]) => n)),
    };
  }

  async #plan(row) {
    const { catalog } = this.services;
    const [config, feed] = [this.config, this.config.feeds.get(this.name)];
    const [spool, downloader] = [new Spool(scratchFolder()), createDownloader(config.fetch)];
    const earlierSourceCounts = await lastSourceCounts(catalog.db, this.name);
    const job = { planId: row.id, row, config, feed, earlierSourceCounts };
    try {
      return await new Planner(catalog, downloader, spool, job).run(scratchFolder(), () => {});
    } finally {
      spool.close();
      await downloader.close();
    }
  }
}

/** In place of the pipeline: what is in flight comes to wait for approval. */
async function passThrough({ db }) {
  await db
    .updateTable('versions')
    .set({ status: 'awaiting_approval', runState: 'waiting' })
    .where('priority', '=', PRIORITY.bulk)
    .where('status', '=', 'processing')
    .execute();
}
