import { renameSync } from 'node:fs';
import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { Author } from '../../../src/aem/author.ts';
import { liftHolds } from '../../../src/assets/holds/holds.ts';
import { describeById } from '../../../src/assets/views/describe-assets.ts';
import { failureGroups } from '../../../src/operations/failures.ts';
import { forgetTarget } from '../../../src/outlets/publishing/former-targets.ts';
import { NotCleanError } from '../../../src/processing/media/position/carrier.ts';
import { AemStandIn } from '../../support/aem-stand-in.ts';
import { describeWithS3, onEachSetUp } from '../../support/backends.ts';
import { newBucketSite, newFolderSite, newSiteFor, Publisher } from '../../support/publisher.ts';
import { testServices } from '../../support/services.ts';

const QUIET = { MILLRACE_LOG_LEVEL: 'silent' };
const aem = await new AemStandIn().start();
afterAll(() => aem.close());

onEachSetUp((environment) => {
  let services, site, millrace;
  const restart = async (targets, author) =>
    (millrace = await Publisher.start(services, targets, author));
  const filesAt = async (at) => [await site.read(at), await site.read(`${at}.json`)];
  const optimise = async (at) => site.write(at, `${await site.read(at)}\0`);
  const NOTHING = [undefined, undefined];

  beforeEach(async () => {
    services = await testServices({ ...QUIET, ...(await environment()) });
    site = await newSiteFor(services);
    await restart({ site: site.settings });
  });

  /** Makes the catalog what a copy from before any publishing would be. */
  async function forgetPublishing() {
    for (const table of ['publications', 'publishedFiles', 'aemPlaces'])
      await services.catalog.db.deleteFrom(table).execute();
  }

  async function moveElsewhere() {
    const elsewhere = await newSiteFor(services);
    await elsewhere.write('/.millrace-staging/x', 'x');
    await restart({ site: elsewhere.settings });
  }

  async function expectStillPublic(id, target) {
    expect(await millrace.trail(id)).toContain('still_public');
    expect((await millrace.health('takedowns')).detail).toContain(`1 on ${target}`);
    expect(await failureGroups(services.catalog.db)).toMatchObject([
      { cause: expect.stringMatching(/^still public/) },
    ]);
    expect(await millrace.problems()).toContainEqual(
      expect.objectContaining({ kind: 'still-public', assetIds: [id] }),
    );
  }

  async function expectDown(id, at) {
    expect(await filesAt(at)).toEqual(NOTHING);
    expect(await millrace.trail(id)).toContain('unpublished');
    expect((await millrace.health('takedowns')).status).toBe('ok');
    expect(await millrace.problems()).toEqual([]);
  }

  test('a takedown removes files that another program has changed', async () => {
    const id = await millrace.publish('/a.txt');
    await optimise('/a.txt');
    await site.write('/a.txt.json', '{}');
    await millrace.hold(id);
    await expectDown(id, '/a.txt');
  });

  test('a changed file is replaced by publishing, and does not stay behind after a move', async () => {
    const id = await millrace.publish('/a.txt');
    await optimise('/a.txt');
    await millrace.act(id, 'publish');
    expect(await site.read('/a.txt')).toBe('the text of /a.txt');
    await optimise('/a.txt');
    await millrace.approve(id, '/b.txt');
    expect(await filesAt('/a.txt')).toEqual(NOTHING);
  });

  /** As after an upgrade, when a file that left earlier turns out to hold a position. */
  function withholdOriginals() {
    millrace.services.publicFiles.original = () =>
      Promise.reject(NotCleanError.unremovable('in a track'));
  }

  async function expectWithheld(id) {
    expect(await millrace.trail(id)).toContain('unpublished');
    expect(await failureGroups(services.catalog.db)).toMatchObject([
      { cause: expect.stringContaining('GPS position') },
    ]);
    expect((await millrace.health('takedowns')).status).toBe('ok');
  }

  test('a published file that is now withheld is removed, and publishing fails with the cause', async () => {
    const id = await millrace.publish('/a.txt');
    withholdOriginals();
    await millrace.act(id, 'publish');
    expect(await filesAt('/a.txt')).toEqual(NOTHING);
    await expectWithheld(id);

    await restart({ site: site.settings });
    await millrace.act(id, 'publish');
    expect(await site.read('/a.txt')).toBe('the text of /a.txt');
  });

  test('a withheld file is still public until its removal succeeds', async () => {
    const id = await millrace.publish('/a.txt');
    const target = millrace.services.targets.get('site');
    withholdOriginals();
    millrace.services.targets.set('site', {
      reconcile: () => Promise.reject(new Error('Access denied')),
    });
    await millrace.act(id, 'publish');
    expect(await millrace.trail(id)).toContain('still_public');

    millrace.services.targets.set('site', target);
    await millrace.settle();
    expect(await filesAt('/a.txt')).toEqual(NOTHING);
    await expectWithheld(id);
  });

  test('a file that turns up at a former path is kept, and is still public even after a purge', async () => {
    const id = await millrace.approve(await millrace.publish('/a.txt'), '/b.txt');
    await site.write('/a.txt', 'an optimised copy');
    await millrace.act(id, 'delete');
    await millrace.act(id, 'purge');
    expect(await filesAt('/b.txt')).toEqual(NOTHING);
    await expectStillPublic(id, 'site');
    expect(await millrace.trail(id)).not.toContain('unpublished');

    await site.remove('/a.txt');
    await millrace.settle();
    await expectDown(id, '/a.txt');
    await site.write('/b.txt', 'put back later');
    expect(await millrace.problems()).toMatchObject([{ kind: 'still-public', assetIds: [id] }]);
  });

  test("a path that has passed to another asset keeps that asset's changed file", async () => {
    const first = await millrace.approve(await millrace.publish('/a.txt'), '/b.txt');
    await millrace.publish('/a.txt');
    await optimise('/a.txt');
    await millrace.act(first, 'delete');
    expect(await site.read('/a.txt')).toBe('the text of /a.txt\0');
    expect((await millrace.health('takedowns')).status).toBe('ok');
  });

  test("deleting an asset that was refused its path leaves the user's file, with no alarm", async () => {
    await site.write('/a.txt', 'theirs');
    await millrace.act(await millrace.publish('/a.txt'), 'delete');
    expect(await site.read('/a.txt')).toBe('theirs');
    expect((await millrace.health('takedowns')).status).toBe('ok');
  });

  test('of two targets in one place, the one that never had an asset leaves its files', async () => {
    await restart({ site: site.settings, twin: { ...site.settings, folder: '/twin' } });
    const id = await millrace.approve(await millrace.publish('/twin/a.txt'), '/a.txt');
    await millrace.act(id, 'publish');
    expect(await site.read('/a.txt')).toBe('the text of /twin/a.txt');
    await millrace.hold(id);
    await expectDown(id, '/a.txt');
  });

  test('a renamed target keeps its files, and takes them down', async () => {
    await restart({ site: { ...site.settings, json: false } });
    const [held, kept] = [await millrace.publish('/a.txt'), await millrace.publish('/b.txt')];
    await restart({ web: { ...site.settings, json: false } });
    await millrace.hold(held);
    await expectDown(held, '/a.txt');
    await millrace.approve(kept, '/c.txt');
    expect([await site.read('/b.txt'), await site.read('/c.txt')]).toEqual([
      undefined,
      'the text of /b.txt',
    ]);
  });

  test('a target that left the settings is not touched, and is still public until it is back', async () => {
    const [held, lifted] = [await millrace.publish('/a.txt'), await millrace.publish('/b.txt')];
    await restart({});
    await millrace.hold(lifted);
    await services.catalog.write((tx) => liftHolds(tx, services, lifted, null));
    await millrace.hold(held);
    await expectStillPublic(held, 'site');
    expect((await describeById(millrace.services, held)).warnings.join()).toMatch(
      /still public on site.*forget-target/,
    );
    expect(await millrace.trail(held)).not.toContain('unpublished');
    expect(await site.read('/a.txt')).toBeDefined();

    await restart({ web: site.settings });
    await millrace.settle();
    await expectDown(held, '/a.txt');
    expect(await site.read('/b.txt')).toBeDefined();
  });

  test('the place that a target has left is still public until it is forgotten', async () => {
    const id = await millrace.publish('/a.txt');
    await moveElsewhere();
    await millrace.hold(id);
    await expectStillPublic(id, 'site.former-1');

    await expect(forgetTarget(millrace.services, 'site')).rejects.toThrow('site.former-1');
    await forgetTarget(millrace.services, 'site.former-1');
    expect((await millrace.health('takedowns')).status).toBe('ok');
    expect(await millrace.trail('catalog')).toEqual(['target_forgotten']);
  });

  test('a target that returns to its place removes what was taken down meanwhile', async () => {
    const id = await millrace.publish('/a.txt');
    await moveElsewhere();
    await millrace.hold(id);
    await restart({ site: site.settings });
    await millrace.settle();
    expect(await filesAt('/a.txt')).toEqual(NOTHING);
  });

  test('a folder that was moved along with its setting leaves nothing behind', async () => {
    const [before, after] = [newFolderSite(), newFolderSite()];
    await restart({ moved: before.settings, site: site.settings });
    const id = await millrace.publish('/a.txt');
    renameSync(before.settings.path, after.settings.path);
    await restart({ moved: after.settings, site: site.settings });
    await millrace.hold(id);
    await expectDown(id, '/a.txt');
    expect(after.read('/a.txt')).toBeUndefined();
  });

  test('a takedown finds files that a restored catalog has no record of', async () => {
    await restart({ site: { ...site.settings, renditions: ['thumbnail'] } });
    const id = await millrace.publish('/é/a.txt');
    await site.write('/é/a.txt.thumbnail.webp', 'a rendition');
    await site.write('/é/a.txt.bak', 'theirs');
    await forgetPublishing();
    await millrace.hold(id);
    await expectDown(id, '/é/a.txt');
    expect(await site.read('/é/a.txt.thumbnail.webp')).toBeUndefined();
    expect(await site.read('/é/a.txt.bak')).toBe('theirs');
  });

  test('with no JSON to tell whose it is, the file at the path of a held asset is still public', async () => {
    await restart({ site: { ...site.settings, json: false } });
    const id = await millrace.publish('/a.txt');
    await forgetPublishing();
    await millrace.hold(id);
    await expectStillPublic(id, 'site');
  });

  test('looking for the files of an asset that was never published reports nothing, and defers it still', async () => {
    await restart({ site: { ...site.settings, defer: true } });
    const id = await millrace.publish('/a.txt');
    await millrace.hold(id);
    await services.catalog.write((tx) => liftHolds(tx, services, id, null));
    await millrace.settle();
    expect(await filesAt('/a.txt')).toEqual(NOTHING);
    expect((await millrace.trail(id)).filter((type) => type.includes('publi'))).toEqual([]);
    await millrace.act(id, 'publish');
    expect(await site.read('/a.txt')).toBeDefined();
  });

  test('in AEM, a changed file follows a move and is taken down, and an unrecorded one is still public', async () => {
    const author = new Author({ author: aem.url, auth: aem.config.auth }, services.config.fetch);
    aem.uploadsHideFor = 0;
    aem.assets.clear();
    await restart({ aem: { type: 'aem' } }, author);
    const id = await millrace.publish('/a.txt');
    aem.put('/content/dam/a.txt', Buffer.from('optimised'));
    await millrace.approve(id, '/b.txt');
    expect([...aem.assets.keys()]).toEqual(['/content/dam/b.txt']);
    await millrace.hold(id);
    expect([...aem.assets.keys()]).toEqual([]);

    const unrecorded = await millrace.publish('/c.txt');
    await forgetPublishing();
    await millrace.hold(unrecorded);
    await expectStillPublic(unrecorded, 'aem');
    aem.assets.clear();
    await millrace.settle();
    expect((await millrace.health('takedowns')).status).toBe('ok');
    await author.close();
  });
});

describeWithS3('a bucket', () => {
  test('tells caches to keep a file briefly, and publishing again applies a new time', async () => {
    const [services, site] = [await testServices(), await newBucketSite()];
    const headers = () =>
      Promise.all(['/a.txt', '/a.txt.json'].map(async (at) => (await site.get(at)).CacheControl));
    const id = await (await Publisher.start(services, { cdn: site.settings })).publish('/a.txt');
    expect(await headers()).toEqual(['max-age=300', 'max-age=300']);

    const millrace = await Publisher.start(services, { cdn: { ...site.settings, maxAge: '1m' } });
    await millrace.act(id, 'publish');
    expect(await headers()).toEqual(['max-age=60', 'max-age=60']);
    expect((await millrace.trail(id)).filter((type) => type === 'published')).toHaveLength(1);
  });
});
