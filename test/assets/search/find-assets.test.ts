import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findAssets } from '../../../src/assets/search/find-assets.ts';
import { receiveText, onEachEngine } from '../../support/services.ts';

onEachEngine((services) => {
  const find = async (q) => (await findAssets(services.catalog, { q }, { limit: 1 })).total;
  beforeAll(() =>
    receiveText(services, 'searched', {
      name: 'Cafe\u0301_du-Port.JPG',
      metadata: {
        sku: 'AB-0042',
        title: '東京タワーの夜景',
        place: 'Straße Tromsø Łódź 서울에서',
        seen: 'Beaches, a bus and mice',
        processedAt: '2030-01-02T03:04:17.000Z',
        takenAt: '2029-01-02T03:04:17',
        nested: { keywords: ['Kayaks', 'лодка'] },
      },
    }),
  );

  test.each([
    'café',
    'CAFE port',
    'ab-0042',
    'kayak',
    'Лодка',
    '東京',
    'タワー',
    '景',
    'kay*',
    'strasse',
    'tromso',
    'lodz',
    '서울',
    'beach',
    'buses',
    'mouse',
    '2029',
    '"a bus"',
    'bus -car',
    '-car',
  ])('%s finds it', async (query) => expect(await find(query)).toBe(1));

  test.each([
    'caf',
    '42',
    'café OR boat',
    '京都',
    '*',
    'sku',
    '17',
    '2030',
    '"bus a"',
    '“bus a”',
    'bus -beaches',
    '-kayak',
    'bus -"a bus"',
  ])('%s does not', async (query) => {
    expect(await find(query)).toBe(0);
  });

  test("a query is only ever words, never the index's syntax", async () => {
    const piece = fc.oneof(
      fc.constantFrom(...'"*():&|!-^\'\\', ' NOT ', '\0'),
      fc.string({ unit: 'binary' }),
    );
    const property = fc.asyncProperty(fc.array(piece), async (pieces) => {
      expect(await find(`absent ${pieces.join('')}`)).toBe(0);
    });
    await fc.assert(property, { seed: 1 });
  });
});

onEachEngine((services) => {
  async function namesOf(filter, sort) {
    const names = [];
    let cursor;
    do {
      const page = await findAssets(services.catalog, filter, { limit: 1, cursor, sort });
      names.push(...page.assets.map(({ externalId }) => externalId));
      cursor = page.next;
    } while (cursor);
    return names.join(' ');
  }
  const ASSETS = {
    a10: {
      code: 'AB-1234/5',
      place: 'university',
      rating: 5,
      price: '-2.5',
      takenAt: '2030-03-14T23:30:00+01:00',
    },
    a9: {
      code: 'AB-1234/5-B',
      position: 'Goalkeeper',
      place: 'universe',
      rating: '4',
      price: 0,
      'shelf."depth"': '10',
      takenAt: '15.03.2030',
    },
    Ä11: {
      code: ['AB-1234/7', 'CD-1234/5'],
      rating: 3,
      price: 19.99,
      'shelf."depth"': 9,
      latitude: 1,
      takenAt: '2029-12-31',
      age: '>5 years',
    },
  };
  beforeAll(async () => {
    for (const [name, metadata] of Object.entries(ASSETS))
      await receiveText(services, name, { name, externalId: name, metadata });
  });

  test('an exact code comes first, and alone when it is quoted', async () => {
    expect(await namesOf({ q: 'AB-1234/5' })).toBe('a10 a9 Ä11');
    expect(await namesOf({ q: '"AB-1234/5"' })).toBe('a10 a9');
    expect(await namesOf({ q: 'ab -AB-1234/5' })).toBe('Ä11');
  });

  test.each([
    ['rating:>=4', 'a9 a10'],
    ['Rating:>4', 'a10'],
    ['rating:3..4', 'Ä11 a9'],
    ['price:=>.5', 'Ä11'],
    ['takenAt:>2030-3-14', 'a9'],
    ['price:<0', 'a10'],
    ['price:-3..0', 'a9 a10'],
    ['takenAt:<=2030-03-14', 'Ä11 a10'],
    ['takenAt:>2030-03-14', 'a9'],
    ['takenAt:>=2030', 'a9 a10'],
    ['takenAt:2029-12..14.03.2030', 'Ä11 a10'],
    ['bytes:<3', 'a9'],
    ['age:>5 years', 'Ä11'],
  ])('%s finds %s', async (meta, names) => expect(await namesOf({ meta })).toBe(names));

  test.each([
    ['university', 'a10 a9'],
    ['"university"', 'a10'],
    ['ab -universities', 'Ä11 a9'],
    ['goalkeeper', 'a9'],
  ])('the words %s find %s', async (q, names) => expect(await namesOf({ q })).toBe(names));

  test.each(['03/04/2030', '0,5', '2030-13-45'])('a range from %s is refused', (from) =>
    expect(namesOf({ meta: `takenAt:>${from}` })).rejects.toThrow('as in 2030-03-14'),
  );

  test('a range finds exactly the numbers that are in it', async () => {
    const bound = fc.oneof(fc.integer({ min: -3000, max: 3000 }), fc.constantFrom(-250, 0, 1999));
    const property = fc.asyncProperty(bound, bound, async (low, high) => {
      const inRange = Object.entries(ASSETS).filter(
        ([, { price }]) => price >= low / 100 && price <= high / 100,
      );
      expect(await namesOf({ meta: `price:${low / 100}..${high / 100}` }, 'createdAt')).toBe(
        inRange.map(([name]) => name).join(' '),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test.each([
    ['name', 'a9 a10 Ä11'],
    ['-rating', 'a10 a9 Ä11'],
    ['takenAt', 'Ä11 a10 a9'],
    ['-bytes', 'Ä11 a10 a9'],
    ['price', 'a10 a9 Ä11'],
    ['-Price', 'Ä11 a9 a10'],
    ['shelf."depth"', 'Ä11 a9 a10'],
    ['-shelf."depth"', 'a9 Ä11 a10'],
    ['latitude', 'a10 a9 Ä11'],
  ])('sorted by %s, they are %s', async (sort, names) => {
    expect([await namesOf({}, sort), await namesOf({ q: 'ab' }, sort)]).toEqual([names, names]);
  });
});
