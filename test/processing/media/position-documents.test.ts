import { deflateSync, gunzipSync, gzipSync, inflateSync } from 'node:zlib';
import { PDFDocument } from '@cantoo/pdf-lib';
import { describe, expect, test } from '@jest/globals';
import { unzipSync, zipSync } from 'fflate';
import sharp from 'sharp';
import { officeFile } from '../../support/office.ts';
import { picture } from '../../support/pictures.ts';
import { tagsIn } from '../../support/tags.ts';
import { join, u32 } from './binary.ts';
import { pdfShowing } from './placed.ts';
import { svg, tagged } from './reading.ts';
import {
  XMP,
  copyOf,
  describeFile,
  expectSameLook,
  jpeg,
  withoutPosition,
} from './without-position.ts';

describe('documents', () => {
  function ascii85(bytes) {
    const groups = Array.from({ length: Math.ceil(bytes.length / 4) }, (_, index) => {
      const value = join(bytes.subarray(4 * index, 4 * index + 4), u32(0)).readUInt32BE();
      const digits = [4, 3, 2, 1, 0].map((power) => 33 + (Math.floor(value / 85 ** power) % 85));
      return value === 0 ? 'z' : String.fromCharCode(...digits);
    });
    return `${groups.join('').replace(/.{72}/g, '$&\n')}~>`;
  }

  test.each([
    ['/DCTDecode', (bytes) => bytes],
    ['/FlateDecode /DCTDecode', deflateSync],
    ['/ASCII85Decode /DCTDecode', ascii85],
    ['/ASCIIHexDecode /DCTDecode', (bytes) => `${bytes.toString('hex')}>`],
  ])('a PDF loses the position of a JPEG stored with %s', async (filters, encode) => {
    const { height } = await sharp(jpeg).metadata();
    const original = pdfShowing(encode(jpeg), filters, height);
    const copy = await withoutPosition(original);
    expect(copy.length).toBe(original.length);
    await expectSameLook(copy, original);
    const cleaned = await withoutPosition(jpeg);
    const stream = copy.subarray(copy.lastIndexOf('>>\nstream\n') + 10);
    const unwrapped = (bytes) => Buffer.from(bytes).toString('latin1').replace(/\s/g, '');
    expect(unwrapped(filters.includes('Flate') ? inflateSync(stream) : stream)).toContain(
      unwrapped(filters.includes('Flate') ? cleaned : encode(cleaned)),
    );
  });

  test('a PDF loses the position in its XMP, also in a copy that a later edit only hid', async () => {
    const pdf = tagged(pdfShowing(await picture()), '-XMP:GPSLatitude=59.9', '-XMP:Rights=Studio');
    expect(tagsIn(await withoutPosition(pdf), ['Rights'])).toEqual({ Rights: 'Studio' });
    const hidden = pdf.toString('latin1').replace(/\/Metadata(?= \d+ 0 R)/, '/Obsolete');
    await withoutPosition(Buffer.from(hidden, 'latin1'));
  });

  test('an encrypted PDF leaves if it can be opened and has no position', async () => {
    async function encrypted(photo, userPassword) {
      const document = await PDFDocument.load(pdfShowing(photo));
      document.encrypt({ ownerPassword: 'owner', userPassword });
      return document.save();
    }
    expect(await copyOf(await encrypted(await picture(), ''))).toBeUndefined();
    await expect(copyOf(await encrypted(jpeg, ''))).rejects.toThrow('could not be removed');
    await expect(copyOf(await encrypted(jpeg, 'secret'))).rejects.toThrow('needs a password');
  });

  test('a position in an Office file that is attached to a PDF withholds the PDF', async () => {
    const document = await PDFDocument.create();
    await document.attach(new Uint8Array(await officeFile('word', { 'a.jpg': jpeg })), 'a.docx');
    await expect(copyOf(await document.save())).rejects.toThrow('in a file attached to it');
  });

  test.each([
    ['on one line', (digits) => digits],
    ['in lines', (digits) => digits.replace(/.{76}/g, '$&\r\n')],
    ['with escaped line breaks', (digits) => digits.replace(/.{76}/g, '$&&#10;')],
    ['escaped as a URL', encodeURIComponent],
  ])('an SVG loses the position of a picture that is written %s', async (_, write) => {
    const drawing = (bytes) =>
      svg(
        `<image width="8" height="8" href="data:image/jpeg;base64,${write(bytes.toString('base64'))}"/>`,
      );
    const copy = String(await withoutPosition(drawing(jpeg)));
    const digits = decodeURIComponent(/base64,([^"]*)/.exec(copy)[1]).replace(/&#10;|\s/g, '');
    expect(digits).toBe((await withoutPosition(jpeg)).toString('base64'));
    await expectSameLook(copy, drawing(jpeg));
  });

  test('an SVG loses its own position, also when it is compressed', async () => {
    const drawing = svg(`<metadata>${XMP}</metadata>`);
    const copy = await withoutPosition(drawing);
    expect((await describeFile(copy)).embedded).toEqual({ copyright: 'Studio' });
    expect(gunzipSync(await copyOf(gzipSync(drawing)))).toEqual(copy);
  });

  test("an Office file's pictures lose their positions, also inside a ZIP", async () => {
    const parts = { 'word/document.xml': '<t>Kayak</t>', 'word/media/image1.jpeg': jpeg };
    const document = await officeFile('word', parts);
    const archive = zipSync({
      mimetype: [Buffer.from('a/b'), { level: 0 }],
      'é/': {},
      'a.docx': document,
    });
    const copy = await copyOf(archive);
    expect(copy.toString('latin1', 30, 41)).toBe('mimetypea/b');
    expect(Object.keys(unzipSync(copy))).toEqual(Object.keys(unzipSync(archive)));
    expect(unzipSync(unzipSync(copy)['a.docx'])).toEqual({
      ...unzipSync(document),
      'word/media/image1.jpeg': new Uint8Array(await withoutPosition(jpeg)),
    });
  });

  test('what cannot be unpacked does not leave', async () => {
    const archive = zipSync({ 'a.jpg': jpeg });
    let nested = archive;
    for (let depth = 0; depth < 10; depth++) nested = zipSync({ 'a.zip': nested });
    const sevenZip = join('7z', [0xbc, 0xaf, 0x27, 0x1c], Buffer.alloc(64));
    for (const bytes of [
      archive.subarray(0, -30),
      gzipSync(jpeg).subarray(0, 99),
      // The whole of this file has been read by the time that its damage is met.
      gzipSync('text '.repeat(60_000)).subarray(0, -10),
      nested,
      sevenZip,
    ])
      await expect(copyOf(bytes)).rejects.toThrow('could not be checked');
  });
});
