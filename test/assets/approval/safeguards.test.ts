import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';
import { picture, scene } from '../../support/pictures.ts';

const stages = ['legal', 'brand'].map((name) => ({ name, group: name }));
const approval = [
  { when: { name: 'pair*' }, approvers: 2 },
  { when: { name: 'staged*' }, stages },
  { when: { metadata: { width: '<100' } }, approvers: 1 },
  { when: { metadata: { price: '>=100' } }, approvers: 2 },
  { when: { name: 'auto*' }, auto: true },
];
const PAST = '2001-01-01';

onEachSetUp((environment) => {
  const library = new Library();

  beforeAll(async () => {
    await library.open({ approval }, await environment());
    for (const name of ['legal', 'brand'])
      await library.addUser(name, 'approver', { groups: [name] });
    await library.addUser('viewer', 'viewer');
  });

  const waiting = (name) => library.upload('admin', name, randomUUID());
  const isPublic = async ({ id }) =>
    (await library.request('viewer', 'GET', `/api/assets/${id}`)).status === 200;
  const proofOf = async (who, { id }) =>
    (await library.post(who, `/assets/${id}/proof`)).body.proof;
  const signal = (asset, more) =>
    library.signal(asset, { decision: 'approve', approver: 'someone', ...more });
  const lastReason = async ({ id }) =>
    (await library.get(`/assets/${id}/audit`)).items.findLast(({ detail }) => detail.reason)
      .summary;

  describe('a signal', () => {
    test('with no proof settles a review that needs one approval from anyone', async () => {
      expect(await signal(await waiting('plain.txt'))).toMatchObject({
        status: 'approved',
        decisions: [{ route: 'signal', verified: false }],
      });
    });

    test.each(['pair.txt', 'staged.txt'])(
      'with no proof counts for nothing in %s',
      async (name) => {
        const asset = await waiting(name);
        await library.decide('legal', asset);
        for (const decision of ['approve', 'reject']) {
          expect(await signal(asset, { decision, approver: 'brand' })).toMatchObject({
            status: 'awaiting_approval',
            decisions: [{ approver: 'legal' }],
          });
        }
        expect(await lastReason(asset)).toContain('only with a proof');
      },
    );

    test('that comes early neither counts there, nor takes the place of the person that it names', async () => {
      const [asset] = (await library.send('admin', 'pair.txt', randomUUID())).body.assets;
      await library.decide('brand', asset);
      expect(await signal(asset, { approver: 'legal' })).toMatchObject({
        status: 'awaiting_approval',
        decisions: [{ approver: 'brand' }],
      });
      expect((await library.decide('legal', asset)).body.status).toBe('approved');
    });

    test('with a proof stands for its owner, whatever name it gives', async () => {
      const asset = await waiting('pair.txt');
      await library.decide('legal', asset);
      const own = await signal(asset, { approver: 'brand', proof: await proofOf('legal', asset) });
      expect(own.status).toBe('awaiting_approval');
      expect(await signal(asset, { proof: await proofOf('brand', asset) })).toMatchObject({
        status: 'approved',
        decisions: [{ approver: 'legal' }, { approver: 'brand', route: 'signal', verified: true }],
      });
    });

    test('has a proof that works once, in one review, while its owner may decide', async () => {
      const [asset, other] = [await waiting('staged.txt'), await waiting('staged.txt')];
      const [stale, foreign] = [await proofOf('legal', asset), await proofOf('legal', other)];
      await library.upload('admin', 'staged.txt', randomUUID(), { of: asset });
      await library.addUser('leaver', 'approver', { groups: ['legal'] });
      const demoted = await proofOf('leaver', asset);
      await library.request('admin', 'PATCH', '/api/users/leaver', { role: 'viewer' });
      const outOfTurn = await proofOf('brand', asset);
      for (const proof of [stale, foreign, demoted, outOfTurn, library.tokens.legal])
        expect((await signal(asset, { proof })).decisions).toEqual([]);

      const proof = await proofOf('legal', asset);
      library.tokens.thief = proof;
      expect((await library.decide('thief', asset)).status).toBe(401);
      expect((await signal(asset, { proof })).stage).toBe('brand');
      await signal(asset, { proof, decision: 'reject' });
      expect(await lastReason(asset)).toContain('used up');
    });
  });

  test("an approver's embargo takes version 1 down while version 2 waits", async () => {
    const asset = await library.approved('launch.txt', randomUUID());
    await library.upload('admin', 'launch.txt', randomUUID(), { of: asset });
    expect(await isPublic(asset)).toBe(true);
    await library.edit('legal', asset, { embargoUntil: '2999-01-01' });
    expect(await isPublic(asset)).toBe(false);
  });

  test("a contributor's expiry takes nothing down, whatever becomes of their account", async () => {
    const expired = { metadata: { expiresAt: PAST } };
    const asset = await library.approved('lasting.txt', randomUUID());
    await library.addUser('agency', 'contributor');
    await library.upload('agency', 'lasting.txt', randomUUID(), { ...expired, of: asset });
    await library.request('admin', 'DELETE', '/api/users/agency');
    await library.post('admin', `/assets/${asset.id}/reprocess`);
    await library.settle();
    expect(await isPublic(asset)).toBe(true);

    await library.upload('legal', 'lasting.txt', randomUUID(), { of: asset });
    expect(await isPublic(asset)).toBe(true);
    await library.upload('legal', 'lasting.txt', randomUUID(), { ...expired, of: asset });
    expect(await isPublic(asset)).toBe(false);
  });

  test('no rule approves a damaged file, or a picture with no preview', async () => {
    const [jpeg, png] = [await scene().jpeg().toBuffer(), await scene().png().toBuffer()];
    const files = {
      'auto-whole.jpg': [jpeg, 'approved'],
      'auto-notes.txt': ['Text has no preview.', 'approved'],
      'auto-half.jpg': [jpeg.subarray(0, jpeg.length / 2), 'awaiting_approval'],
      'auto-half.png': [png.subarray(0, png.length / 2), 'awaiting_approval'],
      'auto-header.jpg': [jpeg.subarray(0, 30), 'awaiting_approval'],
      'auto-zeros.jpg': [Buffer.alloc(4000), 'awaiting_approval'],
      'auto-broken.pdf': ['%PDF-1.7 and no more', 'awaiting_approval'],
    };
    for (const [name, [bytes, status]] of Object.entries(files))
      expect([name, (await library.upload('admin', name, bytes)).status]).toEqual([name, status]);
  });

  test("a range on a picture's size keeps it from a later automatic rule", async () => {
    const statusAt = async (width) =>
      (await library.upload('admin', 'auto.jpg', picture({ width }))).status;
    expect([await statusAt(99), await statusAt(100)]).toEqual(['awaiting_approval', 'approved']);
  });

  test('a value that a range cannot read needs what that rule asks for', async () => {
    const priced = (price) =>
      library.upload('admin', 'auto.txt', randomUUID(), { metadata: { price } });
    for (const price of ['$150', '150 EUR', '1,500', '2030-01-02', [5, '$150']])
      expect(await priced(price)).toMatchObject({ metadata: { price }, approvalsNeeded: 2 });
    for (const price of [99, '']) expect((await priced(price)).status).toBe('approved');
  });

  test("a viewer's search tells nothing of a position", async () => {
    const metadata = { latitude: 51.5007, Longitude: '0.1246 W', depth: 7 };
    await library.approved('placed.txt', randomUUID(), { metadata });
    await library.addUser('outsider', 'contributor');
    const found = async (query, who) => (await library.get(`/assets?${query}`, who)).items.length;
    for (const query of [
      'meta=latitude:51..52',
      'meta=LATITUDE:51.5007',
      'meta=longitude:0.1246 W',
    ])
      expect([
        await found(query, 'legal'),
        await found(query, 'viewer'),
        await found(query, 'outsider'),
      ]).toEqual([1, 0, 0]);
    expect(await found('q=0.1246', 'viewer')).toBe(0);
    expect(await found('meta=depth:1..9', 'viewer')).toBe(1);
  });

  test.each([{ expires_at: PAST }, { 'Embargo Until': '2999-01-01' }])(
    'an upload with %j is not released',
    async (metadata) => {
      expect(await isPublic(await library.approved('dated.txt', randomUUID(), { metadata }))).toBe(
        false,
      );
    },
  );

  describe('a contributor cannot take an asset down', () => {
    beforeAll(() => library.addUser('agency', 'contributor'));

    test.each(['expiresAt', 'licenseEndDate'])('by editing its %s', async (field) => {
      const asset = await library.approved('dated.txt', randomUUID());
      expect((await library.edit('agency', asset, { [field]: PAST })).status).toBe(202);
      await library.settle();
      expect(await isPublic(asset)).toBe(true);
    });

    test("by reverting an approver's later expiry", async () => {
      const metadata = { expiresAt: PAST };
      const asset = await library.approved('dated.txt', randomUUID(), { metadata });
      await library.edit('admin', asset, { expiresAt: '2999-01-01' });
      const route = `/api/assets/${asset.id}/metadata`;
      const reply = await library.request('agency', 'PATCH', route, { revert: ['expiresAt'] });
      expect(reply.status).toBe(202);
      await library.settle();
      expect(await isPublic(asset)).toBe(true);
    });
  });

  test('an asset that was waiting when stages were added needs them', async () => {
    const [byPerson, bySignal] = [await waiting('late.txt'), await waiting('late.txt')];
    await library.open({ approval: [{ stages }] });
    expect((await library.decide('brand', byPerson)).status).toBe(403);
    expect((await library.decide('legal', byPerson)).body).toMatchObject({
      status: 'awaiting_approval',
      stage: 'brand',
    });
    await library.settle();
    expect((await library.decide('brand', byPerson)).body.status).toBe('approved');
    expect(await signal(bySignal)).toMatchObject({ status: 'awaiting_approval', stage: 'legal' });
  });
});
