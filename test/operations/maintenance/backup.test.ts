import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import { Author } from '../../../src/aem/author.ts';
import { acceptDeliveries } from '../../../src/assets/intake/intake.ts';
import { locationOf } from '../../../src/assets/records/transfer-location.ts';
import { backUp } from '../../../src/operations/maintenance/backup.ts';
import { copyInstallation } from '../../../src/operations/maintenance/copy.ts';
import { reconcile } from '../../../src/operations/maintenance/reconcile.ts';
import { surveyTargets } from '../../../src/operations/maintenance/survey.ts';
import { markChanged } from '../../../src/outlets/publishing/publications.ts';
import { startDuePublications } from '../../../src/outlets/publishing/start-due.ts';
import { obtainSecrets } from '../../../src/platform/secrets.ts';
import { newTransfer, partsOf, saveTransfers } from '../../../src/sources/transfers/transfers.ts';
import { DiskStore } from '../../../src/storage/blobs/disk-store.ts';
import { AemStandIn } from '../../support/aem-stand-in.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { newSiteFor, Publisher } from '../../support/publisher.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { receiveText, testServices } from '../../support/services.ts';

const QUIET = { MILLRACE_LOG_LEVEL: 'silent' };

async function keysIn(store) {
  const keys = [];
  for await (const key of store.keys()) if (key !== 'store-id') keys.push(key);
  return keys.sort();
}

async function keysNamedIn({ catalog }) {
  const rows = await catalog.db.selectFrom('blobs').select('key').execute();
  return rows.map(({ key }) => key).sort();
}

onEachSetUp((environment) => {
  let services, site, live, folder;

  beforeEach(async () => {
    services = await testServices({ ...QUIET, ...(await environment()) });
    site = await newSiteFor(services);
    live = await Publisher.start(services, { site: site.settings });
    folder = path.join(scratchFolder(), 'backup');
  });

  /** Restores the backup as the docs say, into a set-up of the same kind. */
  async function restore(targets = { site: site.settings }, author) {
    const MILLRACE_DATA = scratchFolder();
    cpSync(folder, MILLRACE_DATA, { recursive: true });
    const embedded = await testServices({ ...QUIET, MILLRACE_DATA });
    if (!services.settings.DATABASE_URL) return Publisher.start(embedded, targets, author);
    const shared = await testServices({ ...QUIET, ...(await environment()) });
    await copyInstallation(embedded, shared, { onBytes() {} });
    return Publisher.start(shared, targets, author);
  }

  /** The same installation, which does something before each blob is read. */
  function withReads(before) {
    const { store } = services;
    const read = async (key) => (await before(key), store.read(key));
    return { ...services, store: { read } };
  }

  async function purge(id) {
    for (const action of ['delete', 'purge']) await live.act(id, action);
    await services.blobs.collectAbandoned();
  }

  test('a backup has the secrets and the history, and a second one copies only what is new', async () => {
    const { adminToken } = await obtainSecrets(services.settings);
    const [kept, purged] = [await live.publish('/kept.txt'), await live.publish('/purged.txt')];
    expect(await backUp(services, folder)).toEqual({
      assets: 2,
      blobs: 2,
      lost: [],
      secretsLeftOut: [],
    });
    expect(readFileSync(path.join(folder, 'admin-token'), 'utf8').trim()).toBe(adminToken);

    await purge(purged);
    await live.receive('/new.txt');
    const read = [];
    await backUp(
      withReads((key) => read.push(key)),
      folder,
    );
    expect(read).toHaveLength(1);
    expect(await keysIn(new DiskStore(path.join(folder, 'blobs')))).toEqual(
      await keysNamedIn(services),
    );
    const restored = await restore();
    expect(await restored.trail(kept)).toEqual(await live.trail(kept));
    await restored.receive('/later.txt');
  });

  test('a purge and an upload during a backup leave it with every blob that it names', async () => {
    const id = await live.publish('/purged.txt');
    let meanwhile;
    const change = () => (meanwhile ??= purge(id).then(() => live.receive('/new.txt')));
    expect(await backUp(withReads(change), folder)).toMatchObject({ assets: 1, lost: [] });
    const restored = (await restore()).services;
    expect(await keysIn(restored.store)).toEqual(await keysNamedIn(restored));
  });

  test('an interrupted backup does not open, and spoils no earlier one', async () => {
    const failing = withReads(() => Promise.reject(new Error('Interrupted')));
    await live.receive('/first.txt');
    await expect(backUp(failing, folder)).rejects.toThrow('Interrupted');
    await expect(restore()).rejects.toThrow('did not finish');

    await backUp(services, folder);
    const before = await keysNamedIn(services);
    await live.receive('/second.txt');
    await expect(backUp(failing, folder)).rejects.toThrow('Interrupted');
    expect(await keysNamedIn((await restore()).services)).toEqual(before);
  });

  test('a blob that storage has lost is reported, and the rest is backed up', async () => {
    await live.receive('/lost.txt');
    const [key] = await keysNamedIn(services);
    await live.receive('/kept.txt');
    await services.store.remove(key);
    expect(await backUp(services, folder)).toMatchObject({ assets: 2, blobs: 1, lost: [key] });
  });

  test('an accepted upload that is still in parts is backed up', async () => {
    const transfer = newTransfer('test', 'a.txt', 4, services.config.limits);
    const deliveries = [{ name: 'a.txt', url: locationOf(transfer) }];
    const [assetId] = (await acceptDeliveries(services, { deliveries, receivedBy: 'test' }))
      .assetIds;
    await saveTransfers(services.catalog.db, [{ ...transfer, assetId }]);
    const [{ key }] = partsOf(transfer);
    await services.store.write(key, [Buffer.from('part')]);
    await backUp(services, folder);
    expect(await keysIn((await restore()).services.store)).toEqual([key]);
  });

  test('a folder that holds anything else is refused', async () => {
    const [other, theirs] = [await testServices(), scratchFolder()];
    await receiveText(other, 'of another installation');
    writeFileSync(path.join(theirs, 'notes.txt'), '');
    await backUp(other, folder);
    await expect(backUp(services, folder)).rejects.toThrow('another installation');
    await expect(backUp(services, other.settings.MILLRACE_DATA)).rejects.toThrow(
      'is the data folder',
    );
    await expect(backUp(services, theirs)).rejects.toThrow('other files');
    expect(existsSync(path.join(theirs, 'lock'))).toBe(false);
  });

  test('a closed catalog publishes nothing and removes no good file, while takedowns work', async () => {
    const [good, held] = [await live.publish('/good.txt'), await live.publish('/held.txt')];
    const [again, waiting] = [await live.publish('/again.txt'), await live.receive('/waiting.txt')];
    // The backup catches publishing under way, for an asset that is then held.
    await services.catalog.write((tx) => markChanged(tx, live.services.config, held));
    await startDuePublications(live.services);
    await backUp(services, folder);
    await live.hold(held);
    await live.approve(waiting);

    const restored = await restore();
    expect(await restored.health('restore')).toMatchObject({
      status: 'critical',
      detail: expect.stringContaining('millrace reconcile'),
    });
    await restored.publish('/new.txt');
    await restored.act(good, 'publish');
    await restored.hold(again);
    await restored.hold(waiting);
    const paths = ['/good.txt', '/held.txt', '/again.txt', '/waiting.txt', '/new.txt'];
    const out = async () => {
      const texts = await Promise.all(paths.map(site.read));
      return paths.filter((_, index) => texts[index]);
    };
    expect(await out()).toEqual(['/good.txt']);

    await reconcile(restored.services, await surveyTargets(restored.services), {
      missing: 'withdraw',
    });
    await restored.settle();
    expect(await out()).toEqual(['/good.txt', '/new.txt']);
  });

  test('reconciling shows what has changed on the targets, asks what it cannot know, and opens', async () => {
    const [held, moved] = [await live.publish('/held.txt'), await live.publish('/moved.txt')];
    const [replaced, waiting] = [
      await live.publish('/taken.txt'),
      await live.receive('/waiting.txt'),
    ];
    await live.publish('/same.txt');
    await backUp(services, folder);
    await live.hold(held);
    await live.approve(moved, '/elsewhere.txt');
    await live.approve(waiting);
    await purge(replaced);
    const later = await live.approve(await live.receive('/later.txt'), '/taken.txt');

    const restored = await restore();
    const survey = await surveyTargets(restored.services);
    const ids = (kind) => [...new Set(survey[kind].map(({ assetId }) => assetId))].sort();
    expect(['missing', 'changed', 'unapproved', 'unknown'].map(ids)).toEqual([
      [held, replaced].sort(),
      [moved],
      [waiting],
      [later],
    ]);
    await expect(reconcile(restored.services, survey, {})).rejects.toThrow(/--missing.*--unknown/);

    await reconcile(restored.services, survey, {
      missing: 'withdraw',
      unknown: 'keep',
      comment: 'Checked',
    });
    await restored.settle();
    await restored.settle();
    const paths = [
      '/held.txt',
      '/elsewhere.txt',
      '/waiting.txt',
      '/moved.txt',
      '/same.txt',
      '/taken.txt',
    ];
    const texts = await Promise.all(paths.map(site.read));
    expect(paths.filter((_, index) => texts[index])).toEqual([
      '/moved.txt',
      '/same.txt',
      '/taken.txt',
    ]);
    expect(await restored.trail(held)).toContain('withdrawn');
    expect(await restored.trail('catalog')).toEqual(['closed', 'reconciled']);
    expect((await restored.health('restore')).status).toBe('ok');
  });

  test('a target that lost its files gets them again, and unknown files can be removed', async () => {
    await live.publish('/lost.txt');
    await backUp(services, folder);
    await live.publish('/later.txt');
    await site.remove('/lost.txt');

    const without = (await restore({})).services;
    await expect(reconcile(without, await surveyTargets(without), {})).rejects.toThrow(
      '--skip-unchecked',
    );
    const restored = await restore({ renamed: site.settings });
    const choices = { missing: 'publish', unknown: 'remove' };
    await reconcile(restored.services, await surveyTargets(restored.services), choices);
    await restored.settle();
    await restored.settle();
    expect([await site.read('/lost.txt'), await site.read('/later.txt')]).toEqual([
      'the text of /lost.txt',
      undefined,
    ]);
    expect(await restored.problems()).toEqual([]);
  });

  test('reconciling finds what AEM no longer holds', async () => {
    const aem = Object.assign(await new AemStandIn().start(), { uploadsHideFor: 0 });
    const settings = { author: aem.url, auth: aem.config.auth };
    const [author, targets] = [
      new Author(settings, services.config.fetch),
      { aem: { type: 'aem' } },
    ];
    live = await Publisher.start(services, targets, author);
    const held = await live.publish('/held.txt');
    await live.publish('/kept.txt');
    await backUp(services, folder);
    await live.hold(held);

    const restored = (await restore(targets, author)).services;
    const { missing } = await surveyTargets({
      ...restored,
      config: { ...restored.config, aem: settings },
    });
    await Promise.all([author.close(), aem.close()]);
    expect(missing).toEqual([{ target: 'aem', assetId: held, path: '/content/dam/held.txt' }]);
  });
});
