import { randomUUID } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { tagged } from '../processing/media/reading.ts';
import { onEachSetUp, runSql } from '../support/backends.ts';
import { Library } from '../support/library.ts';
import { picture } from '../support/pictures.ts';

let width = 100;
const withPosition = async () =>
  tagged(await picture({ width: width++ }), '-XMP-exif:GPSLatitude=59.9');

onEachSetUp((environment) => {
  const library = new Library();
  const AUTO = { metadata: { auto: true } };

  beforeAll(async () => {
    const approval = [{ when: AUTO, auto: true }];
    await library.open({ approval, filing: [{ folder: '/{brand}' }] }, await environment());
    await library.addUser('legal', 'approver');
    await library.addUser('agency', 'contributor');
  });

  const hold = ({ id }, reason = 'Claim') =>
    library.post('legal', `/assets/${id}/hold`, { reason });
  const lift = ({ id }) => library.request('legal', 'DELETE', `/api/assets/${id}/hold`);
  const withdraw = ({ id }) =>
    library.post('legal', `/assets/${id}/withdraw`, { comment: 'No release' });
  const statusOf = async (asset) => (await library.view(asset)).status;

  async function asItLeaves({ id }) {
    const { url } = (await library.post('admin', '/shares', { assetIds: [id] })).body;
    return (await library.request(null, 'GET', `${new URL(url).pathname}/${id}`)).body;
  }

  test('a hold on an upload of the file as it left covers its original', async () => {
    const bytes = await withPosition();
    const original = await library.approved('original.jpg', bytes);
    const returned = await library.upload('agency', 'found.jpg', asItLeaves(original));
    expect(returned.sha256).not.toBe(original.sha256);
    await hold(returned);
    expect(await statusOf(original)).toBe('held');
    expect((await library.upload('agency', 'again.jpg', bytes, AUTO)).status).toBe('held');
    await lift(returned);
    expect(await statusOf(original)).toBe('approved');
  });

  test("a hold covers its asset's later versions, and their copies", async () => {
    const [first, second] = [randomUUID(), randomUUID()];
    const asset = await library.approved('claimed.txt', first);
    const earlier = await library.approved('earlier.txt', second);
    await hold(asset);
    await library.upload('admin', 'claimed.txt', second, { of: asset });
    const later = await library.upload('agency', 'later.txt', second, AUTO);
    expect([await statusOf(earlier), later.status]).toEqual(['held', 'held']);
    await lift(asset);
    expect([await statusOf(earlier), (await library.settled(later)).status]).toEqual([
      'approved',
      'approved',
    ]);
  });

  test('holds on copies of one file can be placed and lifted at once', async () => {
    const bytes = randomUUID();
    const copies = [];
    for (let count = 0; count < 6; count++) copies.push(await library.approved('copy.txt', bytes));
    const placed = await Promise.all(copies.map((copy) => hold(copy, copy.id)));
    expect(placed.map(({ status }) => status)).toEqual(Array(6).fill(202));
    expect((await library.view(copies[0])).holds).toHaveLength(6);
    const lifted = await Promise.all(copies.map(lift));
    expect(lifted.map(({ status }) => status).sort()).toEqual([202, 409, 409, 409, 409, 409]);

    const url = library.env.DATABASE_URL;
    if (!url) return;
    // A connection reports its statistics as it closes.
    await library.close();
    const deadlocks = 'select deadlocks from pg_stat_database where datname = current_database()';
    expect((await runSql(url, deadlocks)).rows).toEqual([{ deadlocks: '0' }]);
    await library.open({
      approval: [{ when: AUTO, auto: true }],
      filing: [{ folder: '/{brand}' }],
    });
  });

  test('withdrawn bytes that come again are marked, and no rule approves them', async () => {
    const bytes = await withPosition();
    const asset = await library.approved('recalled.jpg', bytes);
    const stripped = await asItLeaves(asset);
    await withdraw(asset);
    await library.request('admin', 'DELETE', `/api/assets/${asset.id}`);
    await library.post('admin', `/assets/${asset.id}/purge`);

    const other = await library.approved('other.jpg', picture({ width: width++ }));
    const copies = [
      await library.upload('agency', 'same.jpg', bytes, AUTO),
      await library.upload('agency', 'stripped.jpg', stripped, AUTO),
      await library.upload('agency', 'other.jpg', bytes, { ...AUTO, of: other }),
    ];
    for (const copy of copies) {
      expect(copy).toMatchObject({
        status: 'awaiting_approval',
        withdrawal: { by: 'legal', comment: 'No release', isOfCopy: true },
      });
    }
    expect((await library.view(copies[0], 'agency')).withdrawal.comment).toBeNull();
    expect((await library.decide('legal', copies[0])).body).toMatchObject({
      status: 'approved',
      withdrawal: null,
    });
  });

  test('an approval that was given before the withdrawal of its file does not count', async () => {
    const bytes = randomUUID();
    const asset = await library.approved('first.txt', bytes);
    const [copy] = (await library.send('agency', 'second.txt', bytes)).body.assets;
    await library.decide('legal', copy);
    await withdraw(asset);
    expect((await library.settled(copy)).status).toBe('awaiting_approval');
  });

  test('approving a withdrawn asset again takes the mark off its file', async () => {
    const bytes = randomUUID();
    const asset = await library.approved('mistake.txt', bytes);
    await withdraw(asset);
    await library.settle();
    await library.decide('legal', asset);
    expect((await library.upload('agency', 'copy.txt', bytes, AUTO)).status).toBe('approved');
  });
});
