import { beforeAll, describe, expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { colourTagging } from '../../support/colour-tagging.ts';
import { picture, scene } from '../../support/pictures.ts';
import { ServedLibrary } from '../../support/served-library.ts';

const PEOPLE = {
  viewer: { role: 'viewer' },
  north: { role: 'approver', folders: ['/north'] },
  agency: { role: 'contributor' },
};

onEachSetUp((environment) => {
  const millrace = new ServedLibrary();
  const tokens = { admin: millrace.token };

  const ask = (who, route) => millrace.request('GET', `/api${route}`, { token: tokens[who] });
  const names = async (who, query) =>
    (await ask(who, `/assets?${query}`)).body.items.map(({ name }) => name);

  async function upload(name, bytes, { brand = 'north', who = 'admin', externalId = name } = {}) {
    const headers = { authorization: `Bearer ${tokens[who]}` };
    const fields = { externalId, metadata: { brand, campaign: 'spring' } };
    const { body } = await millrace.send({ [name]: await bytes }, fields, headers);
    return millrace.when(body.assets[0], 'awaiting_approval');
  }

  async function approve(asset) {
    await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
    return millrace.when(asset, 'approved');
  }

  beforeAll(async () => {
    await millrace.start({ config: colourTagging(), env: await environment() });
    for (const [name, user] of Object.entries(PEOPLE)) {
      await millrace.post('/users', { name, ...user });
      tokens[name] = (await millrace.post('/tokens', { name })).body.token;
    }
  });

  describe('search', () => {
    let bright, changed;
    beforeAll(async () => {
      [bright, changed] = await Promise.all([
        upload('bright.jpg', picture({ color: '#ff0000' })),
        upload('changed.jpg', picture({ color: '#d82828' })).then(approve),
        upload('south.jpg', picture({ color: '#e81818' }), { brand: 'south' }).then(approve),
        upload('orange.jpg', picture({ color: '#ffb000' })),
      ]);
      await upload('changed.jpg', picture({ color: '#0000ff' }));
    });

    test('the best match comes first, weak ones are marked, and the rest are cut off', async () => {
      const { items, total } = await millrace.get('/assets?looksLike=RED');
      expect(items.map(({ name, match }) => [name, match.isWeak])).toEqual([
        ['bright.jpg', false],
        ['south.jpg', false],
        ['orange.jpg', true],
      ]);
      expect(total).toBe(3);
      expect(await names('admin', 'looksLike=submarine')).toEqual([]);
    });

    test('it pages, and combines with filters and facets', async () => {
      const { next } = await millrace.get('/assets?looksLike=red&limit=2');
      expect(await millrace.get(`/assets?looksLike=red&limit=2&cursor=${next}`)).toMatchObject({
        items: [{ name: 'orange.jpg' }],
        next: null,
      });
      expect(await names('admin', 'looksLike=red&status=approved')).toEqual(['south.jpg']);
      expect(await names('admin', 'looksLike=red&q=orange&folder=/north')).toEqual(['orange.jpg']);
      const { facets } = await millrace.get('/facets?looksLike=blue');
      expect(facets.find(({ field }) => field === 'brand').values).toEqual([
        { value: 'north', count: 1 },
      ]);
    });

    test('a viewer searches the approved picture, and folders bind an approver', async () => {
      expect(await names('viewer', 'looksLike=red')).toEqual(['south.jpg', 'changed.jpg']);
      expect(await names('viewer', 'looksLike=blue')).toEqual([]);
      expect(await names('north', 'looksLike=red')).toEqual(['bright.jpg', 'orange.jpg']);
      expect(await names('north', 'looksLike=blue')).toEqual(['changed.jpg']);
    });

    test('similarTo starts from the picture that the caller sees, and leaves it out', async () => {
      expect(await names('admin', `similarTo=${bright.id}`)).toEqual(['south.jpg', 'orange.jpg']);
      expect(await names('admin', `similarTo=${changed.id}`)).toEqual([]);
      expect(await names('viewer', `similarTo=${changed.id}`)).toEqual(['south.jpg']);
      expect((await ask('viewer', `/assets?similarTo=${bright.id}`)).status).toBe(404);
      expect((await ask('admin', `/assets?similarTo=${bright.id}&looksLike=red`)).status).toBe(400);
    });

    test('the command line searches too, but no job acts on a ranking', async () => {
      const { stdout } = await millrace.cli(['status', '--looks-like', 'red']);
      expect(stdout).toMatch(/bright\.jpg.*\n.*south\.jpg.*\nLess likely matches:\n.*orange\.jpg/);
      expect((await millrace.cli(['status', '--similar-to', bright.id])).stdout).toMatch(
        /south\.jpg/,
      );
      const job = await millrace.post('/jobs', { action: 'delete', filter: { looksLike: 'red' } });
      expect(job.status).toBe(400);
    });
  });

  describe('near-duplicates', () => {
    const now = async (asset, who = 'admin') => (await ask(who, `/assets/${asset.id}`)).body;
    let original, small, twin;

    test('a resized copy is one, but not another colour or the next frame', async () => {
      const bytes = await scene({ width: 3000 }).png().toBuffer();
      const files = {
        'original.png': bytes,
        'small.jpg': await scene({ width: 450 }).jpeg({ quality: 60 }).toBuffer(),
        'twin.png': bytes,
        'blue.jpg': await scene({ color: '#2222cc' }).jpeg().toBuffer(),
        'next.jpg': await scene({ shift: 10 }).jpeg().toBuffer(),
      };
      const { assets } = (
        await millrace.send(files, { metadata: { brand: 'south', campaign: 'copies' } })
      ).body;
      [original, small, twin] = assets;
      // The small copy is read first, though it was sent later.
      const [{ message }] = await millrace.library.starts(small);
      for (const step of ['move', 'enrich']) await millrace.library.activity(step, message.run);
      for (const asset of assets) await millrace.when(asset, 'awaiting_approval');
      const flags = (await Promise.all(assets.map((it) => now(it)))).map((it) => [
        it.duplicateOf,
        it.nearDuplicateOf,
      ]);
      const neither = [null, null];
      expect(flags).toEqual([neither, [null, original.id], [original.id, null], neither, neither]);
      expect(await names('admin', 'duplicates=true')).toEqual(['twin.png', 'small.jpg']);
      expect((await millrace.cli(['status', '--duplicates'])).stdout).toMatch(/\n2 assets/);
    });

    test('neither the flag nor the filter reveals an asset that the caller cannot see', async () => {
      const copy = await upload('copy.webp', scene().webp().toBuffer(), { who: 'agency' });
      expect(copy.nearDuplicateOf).toBe(original.id);
      for (const who of ['agency', 'north']) {
        expect((await now(copy, who)).nearDuplicateOf).toBeNull();
        expect(await names(who, 'duplicates=true')).toEqual([]);
      }
      await approve(small);
      expect((await now(copy, 'agency')).nearDuplicateOf).toBe(small.id);
      expect(await names('agency', 'duplicates=true')).toEqual(['copy.webp']);
      expect((await now(small, 'viewer')).nearDuplicateOf).toBeNull();
      expect(await names('viewer', 'duplicates=true')).toEqual([]);
    });

    test('an asset is no later than its copies for a new version, and a rejected one is no original', async () => {
      const jpeg = (width) => scene({ seed: 2, width }).jpeg().toBuffer();
      const master = await upload('master.jpg', jpeg(1200));
      const thumb = await upload('thumb.jpg', jpeg(500));
      expect(await upload('master.jpg', jpeg(1400))).toMatchObject({
        version: 2,
        nearDuplicateOf: null,
      });
      expect(await names('north', 'duplicates=true')).toEqual(['thumb.jpg']);

      await millrace.post(`/assets/${master.id}/decision`, { decision: 'reject' });
      await millrace.when(master, 'rejected');
      expect((await now(thumb)).nearDuplicateOf).toBe(master.id);
      expect(await names('north', 'duplicates=true')).toEqual([]);
    });

    test('once the earliest is gone the next takes its place, so the last copy is never listed', async () => {
      await millrace.request('DELETE', `/api/assets/${original.id}`);
      expect((await millrace.post(`/assets/${original.id}/purge`)).status).toBeLessThan(300);
      expect((await now(small)).nearDuplicateOf).toBeNull();
      expect((await now(twin)).nearDuplicateOf).toBe(small.id);
      await millrace.cli(['delete', '--duplicates']);
      expect(await names('admin', 'folder=/south/copies')).toEqual([
        'next.jpg',
        'blue.jpg',
        'small.jpg',
      ]);
    });
  });
});
