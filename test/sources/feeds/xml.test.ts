import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { xml } from '../../../src/sources/feeds/reading/xml.ts';
import { TestFeed } from '../../support/feeds.ts';
import { startFileServer } from '../../support/file-server.ts';
import { testServices } from '../../support/services.ts';

const services = await testServices();
const [a, b, c] = ['a', 'b', 'c'].map((name) => `https://cdn.example/${name}.jpg`);
const feed = (source, settings) =>
  new TestFeed(services, { sources: { path: 'a.xml', ...source }, ...settings });
const run = (content, source, settings) => feed(source, settings).write('a.xml', content).run();

const GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"';
const PRODUCT = `<g:additional_image_link>${b}</g:additional_image_link><g:id>007</g:id>
  <g:title><![CDATA[Café & <paddle>]]></g:title><g:image_link>
    ${a}
  </g:image_link><g:additional_image_link>${c}</g:additional_image_link>`;
const rss = (items) =>
  `<rss version="2.0" ${GOOGLE}><channel><title>Boats</title>${items}</channel></rss>`;
const RSS = rss(`<item>${PRODUCT}</item>`);
const atom = (time) =>
  `<feed xmlns="http://www.w3.org/2005/Atom" ${GOOGLE}><entry><id>tag:1</id><title>Other</title><updated>${time}</updated>${PRODUCT}</entry></feed>`;
const declared = (encoding) => `<?xml version="1.0" encoding="${encoding}"?>\r\n${RSS}`;

test.each([
  ['RSS', RSS],
  ['Atom', atom('2030-01-01')],
  [
    'RSS 1.0',
    `<rdf:RDF xmlns:rdf="r" ${GOOGLE}><channel/><item rdf:about="x">${PRODUCT}</item></rdf:RDF>`,
  ],
  ['another prefix', RSS.replaceAll('g:', 'base:').replace('xmlns:g', 'xmlns:base')],
  [
    'additional images in one element',
    rss(
      `<item><g:id>007</g:id><title>Caf&#233; &amp; &lt;paddle></title><g:image_link>${a}</g:image_link><g:additional_image_link>${b},${c}</g:additional_image_link></item>`,
    ),
  ],
  ['a blank line first', `\n${declared('UTF-8')}`],
  ['Latin-1', Buffer.from(declared('ISO-8859-1'), 'latin1')],
  ['UTF-16', Buffer.from(`\ufeff${declared('UTF-16')}`, 'utf16le')],
  ['UTF-8 that says it is UTF-16', declared('utf-16')],
  ['gzip', gzipSync(RSS)],
])('a Merchant feed in %s needs no settings', async (_, content) => {
  const { changes } = await run(content);
  expect(changes).toMatchObject(
    [a, b, c].map((url, at) => ({ url, metadata: { title: 'Café & <paddle>', position: at + 1 } })),
  );
  expect(changes[0].key).toBe('007');
});

test('the time of the export is no change', async () => {
  const it = feed();
  await it.write('a.xml', atom('2030-01-01')).run();
  expect((await it.write('a.xml', atom('2030-01-02')).run()).counts).toEqual({
    records: 3,
    unchanged: 3,
  });
});

test('in other XML whose root is <feed>, a new date is a new file', async () => {
  const it = feed({ records: 'product' });
  const dated = (day) =>
    `<feed><product><id>1</id><url>${a}</url><modified>${day}</modified></product></feed>`;
  await it.write('a.xml', dated('2030-01-01')).run();
  expect((await it.write('a.xml', dated('2030-01-02')).run()).counts.replaced).toBe(1);
});

const CATALOG = `<c:Catalog xmlns:c="urn:c"><Products><Product sku="1">
  <Title lang="en">Kayak</Title><Text>A <b>red</b> one</Text><Tag>x</Tag><Tag>y</Tag><Empty/>
  <Images><Image src="${a}"/><Image src="${b}"/></Images><Related><Product sku="2"/></Related>
</Product></Products></c:Catalog>`;

test.each(['Catalog.Products.Product', '/c:Catalog/Products/Product', 'product'])(
  'other XML has its records at %s',
  async (records) => {
    const { changes } = await run(
      CATALOG,
      { records },
      { fields: { key: 'sku', url: 'Images.Image' } },
    );
    const metadata = { Title: 'Kayak', 'Title.lang': 'en', Text: 'A red one', Tag: ['x', 'y'] };
    expect(changes).toMatchObject([{ key: '1', url: a, metadata }, { url: b }]);
  },
);

test.each([
  [RSS.slice(0, -8), {}, /beyond record 1: it is cut short/],
  [rss('\n<item><title>Salt & pepper;</title></item>'), {}, /not well-formed XML \(.*line 2\)/],
  [rss(`\n<item><link>${a}?w=1&h=2</link>\n</item>`), {}, /bare &.* line 2/],
  [rss(`\n<item><link>${a}?w=1&h=2</link>\n\n<title>&lt;</title></item>`), {}, /bare &.* line 2/],
  [CATALOG, {}, /starts with <Catalog>. Set `records`/],
  [CATALOG, { records: 'item' }, /no element at item/],
  [rss(''), {}, /no element at rss.channel.item/],
  [`<feed><product>${PRODUCT}</product></feed>`, {}, /no element at feed.entry/],
  [rss(`<item><title>${'x'.repeat(5 * 2 ** 20)}</title></item>`), {}, /longer than 4 MB/],
  [rss(`<item>${'<a>'.repeat(200)}`), {}, /levels deep/],
  [Buffer.from(RSS, 'latin1'), {}, /`encoding`/],
])(
  'XML that cannot be read to its end fails, with the cause (%#)',
  async (content, source, why) => {
    await expect(run(content, source)).rejects.toThrow(why);
  },
);

test('markup in a text keeps its lines apart, and its words whole', async () => {
  const description = '<description><b>R</b>ed<br/>Size 4<p>2 pairs</p></description>';
  const { changes } = await run(rss(`<item>${PRODUCT}${description}</item>`));
  expect(changes[0].metadata.description).toBe('Red\nSize 4\n2 pairs');
});

test('nothing outside the file is read, and no entity is expanded', async () => {
  let requests = 0;
  const server = await startFileServer((_, response) => response.end(String(++requests)));
  const withDtd = await run(`<!DOCTYPE rss SYSTEM "${server.url}/rss.dtd">${RSS}`);
  for (const definition of [`SYSTEM "${server.url}/e"`, 'SYSTEM "a.xml"', '"text"']) {
    const content = `<!DOCTYPE rss [<!ENTITY e ${definition}>]>${rss('<item><g:id>&e;</g:id></item>')}`;
    await expect(run(content)).rejects.toThrow(/undefined entity/);
  }
  await server.close();
  expect([withDtd.counts.created, requests]).toEqual([3, 0]);
});

test('the records are the same wherever the text is cut into pieces', async () => {
  const text = `\n\n${declared('UTF-8')}`;
  async function read(cuts) {
    const records = [];
    const pieces = [0, ...cuts].map((start, at) => text.slice(start, cuts[at]));
    await xml.read(pieces, { name: 'a.xml' }, (record) => records.push(record));
    return records;
  }
  const whole = await read([]);
  const cuts = fc.array(fc.nat(text.length)).map((all) => all.sort((one, other) => one - other));
  await fc.assert(
    fc.asyncProperty(cuts, async (each) => void expect(await read(each)).toEqual(whole)),
    { seed: 1 },
  );
});
