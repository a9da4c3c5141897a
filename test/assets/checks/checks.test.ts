import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { colourTagging } from '../../support/colour-tagging.ts';
import { Library } from '../../support/library.ts';
import { picture, scene } from '../../support/pictures.ts';
import { scratchFolder } from '../../support/scratch.ts';

const LARGE = { when: { feed: 'vendor' }, require: { metadata: { width: '>=100' } } };

onEachSetUp((environment) => {
  const library = new Library();
  let base, folder;
  let colour = 0;

  async function open(config, vendor) {
    base = {
      feeds: {
        vendor: {
          sources: [path.join(folder, 'feed.jsonl')],
          files: folder,
          approval: 'auto',
          ...vendor,
        },
      },
      ...config,
    };
    await library.open(base, {
      ...(await environment()),
      MILLRACE_DATA: path.join(folder, 'data'),
    });
    await library.addUser('anna', 'approver');
  }

  /** Imports records, each with a picture of its `width`, and gives their assets. */
  async function deliver(...records) {
    const lines = [];
    for (const { id, width = 100, file = `${id}-${width}.png`, ...metadata } of records) {
      const color = `#${(++colour).toString(16).padStart(6, '0')}`;
      if (!existsSync(path.join(folder, file)))
        writeFileSync(path.join(folder, file), await picture({ width, color, format: 'png' }));
      lines.push({ id, url: file, hash: file, filename: `${id}.png`, ...metadata });
    }
    await library.import('vendor', path.join(folder, 'feed.jsonl'), lines);
    return Promise.all(
      records.map(async ({ id }) => (await library.get(`/assets?externalId=${id}`)).items[0]),
    );
  }
  const many = (count, prefix = 'p') =>
    Array.from({ length: count }, (_, at) => ({ id: `${prefix}${at}` }));
  const found = async (query, who) =>
    (await library.get(`/assets?${query}`, who)).items.map(({ id }) => id);

  beforeEach(() => {
    folder = scratchFolder();
  });

  describe('checks', () => {
    test('send a file to review with a plain reason, once', async () => {
      await open({ checks: { large: LARGE } });
      // The totals are kept by day, so this starts at midnight.
      library.passTime(86_400_000 - (library.now() % 86_400_000));
      const [good, small] = await deliver(
        { id: 'good', Width: '45 cm' },
        { id: 'small', width: 64, Width: 2000 },
      );
      expect(good).toMatchObject({ status: 'approved', failedChecks: [] });
      expect(small).toMatchObject({
        status: 'awaiting_approval',
        failedChecks: [
          { name: 'large', reason: '100 pixels wide or more is required, and this is 64.' },
        ],
      });
      expect([await found('failedCheck=large'), await found('approvedBy=rule')]).toEqual([
        [small.id],
        [good.id],
      ]);

      await library.decide('anna', small);
      const [retitled] = await deliver({ id: 'small', width: 64, title: 'New' });
      expect([retitled.status, await found('approvedBy=person')]).toEqual(['approved', [small.id]]);
      expect((await library.get('/spot-checks/vendor')).days).toMatchObject([
        { approvedByRule: 1, sentToReview: 1, approvedByPerson: 1, failedChecks: { large: 1 } },
      ]);
    });

    test('reject a file, until it is corrected or an approver overrules them', async () => {
      const titled = { require: { metadata: { title: '*' } }, otherwise: 'reject' };
      await open({ checks: { large: { ...LARGE, otherwise: 'reject' }, titled } });
      const [small, untitled, wanted] = await deliver(
        { id: 'small', width: 64, title: 'A' },
        { id: 'untitled' },
        { id: 'wanted', width: 50, title: 'C' },
      );
      expect([small, untitled].map(({ status, proposal }) => [status, proposal.reason])).toEqual([
        ['rejected', '100 pixels wide or more is required, and this is 64.'],
        ['rejected', 'A value for title is required, and this has none.'],
      ]);
      const corrected = await deliver(
        { id: 'small', width: 120, title: 'A' },
        { id: 'untitled', title: 'B' },
      );
      expect(corrected.map(({ status }) => status)).toEqual(['approved', 'approved']);

      await library.post('anna', `/assets/${wanted.id}/reopen`);
      expect((await library.settled(wanted)).status).toBe('awaiting_approval');
      await library.decide('anna', wanted);
      expect((await library.settled(wanted)).availability).toBe('public');
    });

    test('go by measures, which can be searched and sorted, and pass a file that is no picture', async () => {
      await open({
        approval: [{ auto: true }],
        checks: { sharp: { require: { quality: { sharpness: '>=0.5' } } } },
      });
      const sharp = await library.upload('admin', 'sharp.jpg', scene().jpeg().toBuffer());
      const blurred = await library.upload(
        'admin',
        'blurred.jpg',
        scene().blur(8).jpeg().toBuffer(),
      );
      const text = await library.upload('admin', 'notes.txt', 'words');
      expect([sharp, blurred, text].map(({ status }) => status)).toEqual([
        'approved',
        'awaiting_approval',
        'approved',
      ]);
      expect(blurred.failedChecks[0].reason).toMatch(
        /^A sharpness of 0.5 or more is required, and this is 0/,
      );
      expect(text.quality).toEqual({
        sharpness: null,
        whiteBackground: null,
        watermark: null,
        matchesTitle: null,
      });
      expect(await found('meta=sharpness:<0.5')).toEqual([blurred.id]);
      expect(await found('sort=sharpness')).toEqual([blurred.id, sharp.id, text.id]);
    });

    test('measure a title again when it changes, and let no rule approve while the model is not ready', async () => {
      const checks = {
        fits: { require: { quality: { matchesTitle: '>=0.5' } }, otherwise: 'reject' },
      };
      const config = { ...colourTagging(), approval: [{ auto: true }], checks };
      await open({ ...config, tagging: { model: path.join(folder, 'absent') } });
      const red = () => picture({ color: '#ff0000', width: 100 + colour++ });
      const early = await library.upload('admin', 'early.jpg', red(), {
        metadata: { title: 'red kayak' },
      });
      expect(early).toMatchObject({
        status: 'awaiting_approval',
        failedChecks: [{ reason: expect.stringContaining('could not be checked') }],
      });

      await library.open(config);
      await library.post('admin', `/assets/${early.id}/reprocess`, { steps: ['tag'] });
      expect(await library.settled(early)).toMatchObject({ status: 'approved', failedChecks: [] });
      const send = (title, more) =>
        library.upload('admin', 'a.jpg', more?.bytes ?? red(), {
          metadata: { title },
          of: more?.of,
        });
      expect(await send('IMG_0042.jpg')).toMatchObject({
        status: 'approved',
        quality: { matchesTitle: null },
      });
      const bytes = await red();
      const wrong = await send('blue kayak', { bytes });
      expect(wrong.status).toBe('rejected');
      expect((await send('red kayak', { bytes, of: wrong })).status).toBe('approved');
    });

    test('that are new show in the plan, and have a person look at what only a rule approved', async () => {
      await open({});
      const [good, small] = await deliver({ id: 'good' }, { id: 'small', width: 64 });
      const { plan } = await library.apply({
        ...base,
        checks: { large: { ...LARGE, otherwise: 'reject' } },
      });
      expect(plan).toMatchObject({
        checks: { large: 1 },
        counts: { affected: 1, failChecks: 1, needApprovals: 1 },
      });
      expect(await library.settled(small)).toMatchObject({
        status: 'awaiting_approval',
        availability: 'public',
      });
      expect(await library.view(good)).toEqual(good);

      await library.apply(base);
      expect(await library.settled(small)).toMatchObject({ status: 'approved', failedChecks: [] });
      const misspelt = { large: { ...LARGE, when: { feed: 'vender' } } };
      await expect(library.plan({ ...base, checks: misspelt })).rejects.toThrow(
        'checks.large.when.feed',
      );
    });
  });

  describe('spot checks', () => {
    const judge = ({ id }, verdict, who = 'anna') =>
      library.post(who, `/assets/${id}/spot-check`, { verdict });

    test('withdraw what is wrong, and stop a source until an admin resumes it', async () => {
      await open({ spotChecks: { share: 1, maxErrorRate: 0.2 } });
      const assets = await deliver(...many(5));
      expect((await found('spotCheck=true&availability=public', 'anna')).length).toBe(5);
      await judge(assets[0], 'right');
      expect((await judge(assets[0], 'wrong')).status).toBe(409);
      await judge(assets[1], 'wrong');
      expect((await library.view(assets[1])).availability).toBe('unapproved');
      expect((await library.get('/spot-checks')).items).toMatchObject([
        { source: 'vendor', approved: 5, checked: 2, wrong: 1, isStopped: false },
      ]);
      await library.addUser('local', 'approver', { folders: ['/elsewhere'] });
      expect((await library.get('/spot-checks', 'local')).items).toEqual([]);
      expect((await library.get('/spot-checks/vendor', 'local')).status).toBe(404);

      await judge(assets[2], 'wrong');
      expect((await library.get('/spot-checks')).items[0].isStopped).toBe(true);
      expect((await library.get('/audit')).items.at(-1).summary).toContain(
        '2 of 3 spot checks were wrong',
      );
      const [stopped] = await deliver({ id: 'late' });
      expect(stopped).toMatchObject({
        status: 'awaiting_approval',
        failedChecks: [{ name: 'stopped' }],
      });

      expect((await library.post('anna', '/spot-checks/vendor/resume')).status).toBe(403);
      await library.post('admin', '/spot-checks/vendor/resume');
      expect(await found('spotCheck=true')).toEqual([]);
      await judge(assets[3], 'wrong');
      expect(await deliver({ id: 'late', price: 1 })).toMatchObject([
        { status: 'awaiting_approval', failedChecks: [{ name: 'stopped' }] },
      ]);
      expect((await deliver({ id: 'later' }))[0].status).toBe('approved');
      expect((await library.get('/spot-checks')).items).toMatchObject([
        { approved: 6, checked: 0, isStopped: false },
      ]);
    });

    test('are queued in random order, page by page, and by source', async () => {
      await open({ approval: [{ auto: true }], spotChecks: { share: 1 } });
      await library.upload('admin', 'other.txt', 'from no feed');
      await deliver(...many(12));
      const query = 'spotCheck=true&drawnFrom=vendor';
      const [drawn, oldestFirst] = [await found(query), await found('feed=vendor&sort=createdAt')];
      expect(drawn.toSorted()).toEqual(oldestFirst.toSorted());
      // Either order would come by chance once in 479 million runs.
      expect([oldestFirst, oldestFirst.toReversed()]).not.toContainEqual(drawn);
      const { next } = await library.get(`/assets?${query}&limit=5`);
      expect(await found(`${query}&cursor=${next}`)).toEqual(drawn.slice(5));
    });

    test('draw a share of the files, which a sender can neither see nor shake off', async () => {
      await open({ approval: [{ auto: true }], spotChecks: { share: 0.5 } });
      await library.addUser('carl', 'contributor');
      const assets = [];
      for (let at = 0; at < 30; at++)
        assets.push(await library.upload('carl', `${at}.txt`, `file ${at}`));
      const drawn = await found('spotCheck=true');
      // All or none of them would come by chance once in 500 million runs.
      expect([drawn.length > 0, drawn.length < 30]).toEqual([true, true]);
      expect(await found('spotCheck=true', 'carl')).toEqual([]);
      expect((await library.view({ id: drawn[0] }, 'carl')).actions).not.toContain('spotCheck');

      for (const [at, of] of assets.entries())
        await library.upload('carl', `${at}.txt`, `file ${at}`, {
          of,
          metadata: { title: 'Changed' },
        });
      await library.upload('carl', 'new.txt', 'another file', { of: { id: drawn[0] } });
      expect(await found('spotCheck=true')).toEqual(drawn);
      expect((await library.get('/spot-checks')).items).toMatchObject([
        { source: 'rule for every asset', approved: 31 },
      ]);
    });
  });

  test('a new title that no review is asked for still has to match its picture', async () => {
    const checks = { fits: { require: { quality: { matchesTitle: '>=0.5' } } } };
    await open({ ...colourTagging(), checks }, { reviewFields: ['description'] });
    writeFileSync(path.join(folder, 'red.png'), await picture({ color: '#ff0000', format: 'png' }));
    const send = async (title) => (await deliver({ id: 'red', file: 'red.png', title }))[0];
    expect((await send('red kayak')).status).toBe('approved');
    const wrong = await send('blue kayak');
    expect(wrong.status).toBe('awaiting_approval');
    await library.decide('anna', wrong);
    expect(await send('Blue kayak')).toMatchObject({
      status: 'awaiting_approval',
      failedChecks: [{ reason: expect.stringContaining('The title is "Blue kayak".') }],
    });
  });

  test("only a feed's listed fields, its dates or a failed check send a picture back", async () => {
    const checks = { priced: { require: { metadata: { price: '>0' } } } };
    const businessRules = [
      { when: { metadata: { validTo: '*' } }, set: { expiresAt: '{validTo}' } },
    ];
    await open({ checks, businessRules }, { approval: 'manual', reviewFields: ['Title'] });
    const first = { title: 'Kayak', price: 100 };
    const ids = ['price', 'title', 'date', 'free', 'derived'];
    for (const asset of await deliver(...ids.map((id) => ({ id, ...first }))))
      await library.decide('anna', asset);
    const changes = [
      { price: 90 },
      { title: 'Canoe' },
      { expiresAt: '2099-01-01' },
      { price: 0 },
      { validTo: '2099-01-01' },
    ];
    const after = await deliver(...ids.map((id, at) => ({ id, ...first, ...changes[at] })));
    expect(after.map(({ status }) => status)).toEqual([
      'approved',
      ...Array(4).fill('awaiting_approval'),
    ]);
    expect(await found('live=true&meta=price:90')).toEqual([after[0].id]);
  });
});
