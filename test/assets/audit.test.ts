import { beforeAll, expect, test } from '@jest/globals';
import { onEachSetUp } from '../support/backends.ts';
import { Library } from '../support/library.ts';

onEachSetUp((environment) => {
  const library = new Library();
  let route;

  beforeAll(async () => {
    await library.open({}, await environment());
    await library.addUser('agency', 'contributor');
    const asset = await library.upload('agency', 'a.txt', 'first');
    await library.decide('admin', asset);
    await library.post('admin', `/assets/${asset.id}/hold`, { reason: 'Secret' });
    await library.request('admin', 'DELETE', `/api/assets/${asset.id}/hold`);
    await library.upload('admin', 'a.txt', 'second', { of: asset });
    await library.decide('admin', await library.settled(asset), 'reject', 'No');
    await library.upload('agency', 'a.txt', 'third', { of: asset });
    route = `/assets/${asset.id}/audit`;
  });

  async function paged(query, who) {
    const pages = [await library.get(`${route}?${query}`, who)];
    while (pages.at(-1).next)
      pages.push(await library.get(`${route}?${query}&cursor=${pages.at(-1).next}`, who));
    return pages.map(({ items }) => items);
  }

  test.each(['admin', 'agency'])(
    'full pages add up to the whole trail that %s sees',
    async (who) => {
      const { items: whole, next } = await library.get(route, who);
      expect([whole.length > 2, next]).toEqual([true, null]);
      for (const limit of [1, 2, whole.length]) {
        const pages = await paged(`limit=${limit}`, who);
        expect(pages).toHaveLength(Math.ceil(whole.length / limit));
        expect(pages.flat()).toEqual(whole);
        expect((await paged(`limit=${limit}&order=newest`, who)).flat().reverse()).toEqual(whole);
      }
    },
  );

  test('`type` narrows the trail, and shows a sender nothing more', async () => {
    const typesFor = async (who) =>
      (await paged('limit=1&type=held&type=rejected', who)).flat().map(({ type }) => type);
    expect([await typesFor('admin'), await typesFor('agency')]).toEqual([['held', 'rejected'], []]);
  });

  test.each(['limit=0', 'limit=1001', 'cursor=x', 'order=up'])('%s is refused', async (query) => {
    expect((await library.get(`${route}?${query}`)).status).toBe(400);
  });
});
