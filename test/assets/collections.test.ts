import { randomUUID } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { onEachSetUp } from '../support/backends.ts';
import { Library } from '../support/library.ts';

onEachSetUp((environment) => {
  const library = new Library();

  beforeAll(async () => {
    await library.open({}, await environment());
    await library.addUser('agency', 'contributor');
    await library.addUser('other', 'contributor');
  });

  test('one request adds the assets that the caller can see, and one takes them out', async () => {
    const own = await library.upload('agency', 'own.txt', 'own');
    const open = await library.approved('open.txt', 'open');
    const hidden = await library.upload('other', 'hidden.txt', 'hidden');
    const { id } = (await library.post('agency', '/collections', { name: 'Kit' })).body;
    const send = (who, verb, assetIds) =>
      library.post(who, `/collections/${id}/${verb}`, { assetIds });
    const names = async () =>
      (await library.get(`/assets?collection=${id}&sort=name`)).items.map(({ name }) => name);

    const unknown = Array.from({ length: 4996 }, () => randomUUID());
    const { body } = await send('agency', 'add', [own.id, own.id, open.id, hidden.id, ...unknown]);
    expect(body).toEqual({ passedOver: 4997 });
    expect(await names()).toEqual(['open.txt', 'own.txt']);

    const put = (asset) =>
      library.request('agency', 'PUT', `/api/collections/${id}/assets/${asset.id}`);
    expect([(await put(own)).status, (await put(hidden)).status]).toEqual([204, 404]);
    for (const verb of ['add', 'remove'])
      expect((await send('other', verb, [open.id])).status).toBe(403);

    await send('agency', 'remove', [own.id, hidden.id]);
    expect(await names()).toEqual(['open.txt']);
  });

  test("every end of a collection's link is in the audit trail", async () => {
    const asset = await library.approved('linked.txt', 'linked');
    const assetIds = [asset.id];
    const ends = [
      (_, share) => library.request('admin', 'DELETE', `/api/shares/${share}`),
      (id) => library.post('admin', `/collections/${id}/remove`, { assetIds }),
      (id) => library.request('admin', 'DELETE', `/api/collections/${id}`),
      () => library.request('admin', 'DELETE', '/api/users/other'),
    ];
    for (const [index, end] of ends.entries()) {
      const { id } = (await library.post('other', '/collections', { name: `Set ${index}` })).body;
      await library.post('other', `/collections/${id}/add`, { assetIds });
      const share = (await library.post('other', '/shares', { collectionId: id })).body.id;
      await end(id, share);
      const { items } = await library.get(`/assets/${asset.id}/audit?type=share_revoked`);
      expect(items.slice(index)).toMatchObject([{ actor: 'admin', detail: { share } }]);
    }
  });
});
