import { beforeAll, expect, test } from '@jest/globals';
import { closeCatalog } from '../../../src/storage/catalog/closure.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';
import { picture } from '../../support/pictures.ts';

onEachSetUp((environment) => {
  const library = new Library();
  let asset, link;

  beforeAll(async () => {
    await library.open({}, await environment());
    for (const role of ['viewer', 'contributor', 'approver']) await library.addUser(role, role);
    asset = await library.approved('a.jpg', picture({ width: 100 }));
    const { url } = (await library.post('admin', '/shares', { assetIds: [asset.id] })).body;
    link = new URL(url).pathname;
    await library.services.catalog.write(closeCatalog);
  });

  test('a closed catalog gives nothing out, and says why', async () => {
    const inHub = ['', `/${asset.id}`, `/${asset.id}/original`].map((rest) => `/api/assets${rest}`);
    const requests = [
      ...[link, `${link}/${asset.id}`, `${link}/${asset.id}/preview`, `${link}/all.zip`].map(
        (url) => [null, url],
      ),
      [null, `/media/${asset.id}?width=64`],
      ...['viewer', 'contributor'].flatMap((who) => inHub.map((url) => [who, url])),
    ];
    for (const [who, url] of requests) {
      const { status, headers, body } = await library.request(who, 'GET', url);
      expect([url, status, headers['retry-after']]).toEqual([url, 503, '300']);
      expect(body.detail ?? String(body)).toContain('restored from a backup');
    }
    expect((await library.get('/closure', 'viewer')).reason).toContain('millrace reconcile');
  });

  test('uploads, reviews and takedowns go on', async () => {
    const sent = await library.upload('contributor', 'b.txt', 'text');
    expect((await library.decide('approver', sent)).status).toBe(202);
    await library.post('approver', `/assets/${asset.id}/hold`, { reason: 'A claim' });
    expect((await library.view(asset, 'approver')).status).toBe('held');
  });
});
