import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { extract } from 'tar';
import { copySecondFormat } from '../../bench/second-format.ts';
import { reindexRange } from '../../src/assets/indexing/reindex-range.ts';
import { installedFile } from '../../src/platform/installation.ts';
import { readSettings } from '../../src/platform/settings.ts';
import { readMarker, writeMarker } from '../../src/storage/catalog/markers.ts';
import { isCurrentFormat, migrate } from '../../src/storage/catalog/migrate.ts';
import { openCatalog } from '../../src/storage/catalog/open-catalog.ts';
import { describeWithPostgres, newDatabase } from '../support/backends.ts';
import { Library } from '../support/library.ts';

describe('what 0.2.0 stored, on SQLite', () => opensWhole(async () => ({})));
describeWithPostgres('what 0.2.0 stored, on Postgres', () =>
  opensWhole(async () => ({ DATABASE_URL: await newDatabase() })),
);

/** Unpacks what `make-states.js` packed, and opens its catalog as it is. */
async function unpack(folder, env) {
  await extract({ file: installedFile('test/upgrade/0.2.0-states.tgz'), cwd: folder });
  const open = (more) =>
    openCatalog(readSettings({ MILLRACE_DATA: path.join(folder, 'data'), ...more }));
  const stored = await open();
  if (!env.DATABASE_URL) return stored;
  const copy = await open(env);
  await copySecondFormat(stored, copy);
  await stored.close();
  // The copy has no search index, like a catalog that was still being reindexed.
  await writeMarker(copy.db, 'reindexed up to', '0');
  return copy;
}

function opensWhole(newEnv) {
  const library = new Library();
  const read = (file) => readFileSync(path.join(library.folder, file));
  const view = (name, who) => library.view(shown[name], who);
  const live = (name) => view(name, 'vera');
  /** The assets as 0.2.0 showed them, by name. */
  let shown;

  async function edit(who, name, set) {
    expect((await library.edit(who, shown[name], set)).status).toBeLessThan(300);
    return library.settled(shown[name]);
  }

  beforeAll(async () => {
    const env = await newEnv();
    const catalog = await unpack(library.folder, env);
    // The feed's files have moved with the folder.
    await sql`update versions set url = ${pathToFileURL(path.join(library.folder, 'incoming-2.jpg')).href}
      where number is null`.execute(catalog.db);
    await catalog.close();
    const stored = JSON.parse(read('stored.json'));
    shown = stored.shown;
    Object.assign(library.tokens, stored.tokens);
    await library.open(stored.config, env);
    await library.addUser('vera', 'viewer');
  });

  test('each asset is shown as it was, with its history of approvals', async () => {
    for (const [name, before] of Object.entries(shown)) {
      const { path, version, metadata, tags, terms, decisions, steps, renditions } = before;
      const status = name === 'expired' ? expect.any(String) : before.status;
      const kept = { path, version, metadata, tags, terms, decisions, steps, renditions, status };
      expect({ name, asset: await view(name) }).toMatchObject({ name, asset: kept });
    }
    expect((await library.get('/assets?q=spring&status=approved')).items).toMatchObject([
      { id: shown.ruled.id, proposal: null, availability: 'public' },
    ]);
  });

  test('an expired asset with a rejected version is found as expired', async () => {
    await library.settle();
    expect((await library.get('/assets?status=expired')).items).toMatchObject([
      { id: shown.expired.id, availability: 'expired', proposal: { isRejected: true } },
    ]);
  });

  test.each(['pending-edit', 'rejected-edit', 'pending-version', 'pending-folder', 'untrusted'])(
    "an approver's edit of %s publishes that edit and nothing else",
    async (name) => {
      const before = await live(name);
      expect(await view(name)).toMatchObject({ proposal: { by: 'carl' } });
      await edit('anna', name, { headline: 'New' });
      const { path, version, metadata, tags, terms } = await live(name);
      expect(before).toMatchObject({ path, version, tags, terms });
      const processedAt = expect.any(String);
      expect(metadata).toEqual({ ...before.metadata, headline: 'New', processedAt });
      expect(await view(name)).toMatchObject({ availability: 'public' });
    },
  );

  test('the expiry of a recovered revision still follows its licence', async () => {
    await edit('anna', 'pending-edit', { licenseEndDate: '2095-01-01' });
    expect((await live('pending-edit')).metadata.expiresAt).toMatch(/^2095/);
  });

  test.each(['pending-edit', 'pending-version', 'pending-folder'])(
    'approving %s publishes what was proposed',
    async (name) => {
      await library.decide('anna', shown[name]);
      await library.settle();
      const { path, version, metadata } = shown[name];
      expect(await live(name)).toMatchObject({ path, version });
      expect((await live(name)).metadata.title).toBe(metadata.title);
    },
  );

  test('the first of two approvals still counts', async () => {
    await library.decide('bert', shown['half-approved']);
    expect(await library.settled(shown['half-approved'])).toMatchObject({ availability: 'public' });
  });

  test('a field that a business rule set goes when the rule no longer applies', async () => {
    expect((await view('ruled')).metadata.channel).toBe('online');
    const { metadata } = await edit('anna', 'ruled', { usage: 'print' });
    expect([metadata.channel, metadata.colorSpace]).toEqual([undefined, 'RGB']);
  });

  test('a withdrawal stands, and its stripped public copy is known when it comes back', async () => {
    const withdrawal = { by: 'anna', comment: 'No licence' };
    expect(await view('withdrawn')).toMatchObject({ availability: 'unapproved', withdrawal });
    const copy = await library.upload('carl', 'copy.jpg', read('copy.jpg'));
    expect(copy.sha256).not.toBe(shown.located.sha256);
    expect(copy).toMatchObject({ withdrawal });
  });

  test('a URL that was still to be fetched becomes the next version', async () => {
    expect(await library.settled(shown.incoming)).toMatchObject({
      version: 2,
      status: 'awaiting_approval',
      metadata: { title: 'Pending' },
      live: { version: 1 },
    });
  });

  test('the numbers that assets are sorted by are those that indexing them again gives', async () => {
    const { catalog } = library.services;
    const keys = catalog.db.selectFrom('sortKeys').select(['seq', 'searchIndex', 'numbers']);
    const numbers = () => keys.orderBy('seq').orderBy('searchIndex').execute();
    const upgraded = await numbers();
    await catalog.write((tx) => reindexRange(tx, 0, Number.MAX_SAFE_INTEGER));
    expect(upgraded).toEqual(await numbers());
    expect(JSON.stringify(upgraded)).toMatch(/"n[\da-f]{10}/);
  });

  describe("an approver's edit that was cancelled at once", () => {
    const other = new Library();

    test('opens as cancelled, and does not go out with a rename', async () => {
      const env = await newEnv();
      const catalog = await unpack(other.folder, env);
      const { id, live: approved } = shown['rejected-edit'];
      // This is how 0.2.0 left such an edit.
      for (const statement of [
        sql`update assets set status = 'approved' where id = ${id}`,
        sql`update versions set status = 'approved', check_at = null where asset_id = ${id}`,
        sql`update steps set state = 'pending' where asset_id = ${id}`,
      ])
        await statement.execute(catalog.db);
      await catalog.close();
      await other.open(library.config, env);
      await other.addUser('vera', 'viewer');
      await other.post('admin', '/folders/move', { from: path.dirname(approved.path), to: '/new' });
      await other.settle();
      expect((await other.view({ id })).status).toBe('cancelled');
      expect(await other.view({ id }, 'vera')).toMatchObject({
        path: expect.stringMatching(/^\/new/),
        metadata: expect.not.objectContaining({ title: 'Rejected' }),
      });
    });
  });

  describe('an upgrade that fails between batches', () => {
    const other = new Library();

    test('is not taken for a finished one, and goes on where it stopped', async () => {
      const catalog = await unpack(other.folder, await newEnv());
      const { db } = catalog;
      // One asset lies beyond the first batches, and cannot be read at first.
      const { id } = shown['pending-edit'];
      await catalog.write(async ({ db }) => {
        for (const table of ['sort_keys', 'batch_assets', 'unmapped'])
          await sql`delete from ${sql.table(table)}`.execute(db);
        await sql`update assets set seq = 4500, edits = '?' || edits where id = ${id}`.execute(db);
      });
      const revised = async () =>
        (await db.selectFrom('revisions').select('assetId').distinct().execute()).length;

      await expect(migrate(catalog)).rejects.toThrow('JSON');
      expect(await isCurrentFormat(catalog)).toBe(false);
      expect(await readMarker(db, 'revised up to')).toBe('4000');
      expect(await revised()).toBe(Object.keys(shown).length - 1);

      await sql`update assets set edits = substr(edits, 2) where id = ${id}`.execute(db);
      await migrate(catalog);
      expect(await readMarker(db, 'revised up to')).toBeUndefined();
      expect(await revised()).toBe(Object.keys(shown).length);
      await catalog.close();
    });
  });
}
