import { crc32, deflateSync } from 'node:zlib';
import { scene } from '../../support/pictures.ts';
import { join, u16, u32 } from './binary.ts';
import { encoded } from './ffmpeg.ts';
import { tagged } from './reading.ts';

// Files that hold a position, each in another way.

export const IN_EXIF = [
  '-GPS:GPSLatitude=59 54 12.34',
  '-GPS:GPSLatitudeRef=N',
  '-GPS:GPSLongitude=10.7',
  '-GPS:GPSLongitudeRef=E',
];
export const ISO_6709 = '+59.9034+010.7000/';

/** Whether the latitude is anywhere in the bytes: as EXIF's numbers, as text or in a `loci` box. */
export function showsLatitude(bytes) {
  const rationals = u32(59, 1, 54, 1, 617, 50);
  const forms = [rationals, Buffer.from(rationals).swap32(), '59.9034', '59,54', 'loci\0'];
  return forms.some((form) => Buffer.from(bytes).includes(form));
}

export async function placed(format = 'jpeg', ...tags) {
  const bytes = await scene().resize(160).toFormat(format).toBuffer();
  return tagged(bytes, ...IN_EXIF, '-XMP:Rights=Studio', ...tags);
}

export async function video(options) {
  return encoded(
    await scene().resize(64, 64).png().toBuffer(),
    `-t 0.3 -pix_fmt yuv420p ${options}`,
  );
}

export const placedVideo = (format, options = '') =>
  video(
    `-metadata location=${ISO_6709} -metadata title=Kayak ${options} -f ${format}`.replace(
      / +/g,
      ' ',
    ),
  );

export const box = (type, ...parts) =>
  join(u32(8 + join(...parts).length), Buffer.from(type, 'latin1'), ...parts);

const segment = (marker, ...parts) =>
  join([0xff, marker], u16(2 + join(...parts).length), ...parts);

/** Google's layout: a gain map and a clip follow the picture, listed in XMP and in an MPF index. */
export function googleMotionPhoto(photo, gainMap, clip) {
  const item = (semantic, type, length) =>
    `<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="${semantic}" Item:Mime="${type}" Item:Length="${length}"/></rdf:li>`;
  const xmp = segment(
    0xe1,
    'http://ns.adobe.com/xap/1.0/\0',
    `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description xmlns:GCamera="http://ns.google.com/photos/1.0/camera/" GCamera:MotionPhoto="1"
    xmlns:Container="http://ns.google.com/photos/1.0/container/"
    xmlns:Item="http://ns.google.com/photos/1.0/container/item/"><Container:Directory><rdf:Seq>`,
    item('Primary', 'image/jpeg', 0),
    item('GainMap', 'image/jpeg', gainMap.length),
    item('MotionPhoto', 'video/mp4', clip.length),
    '</rdf:Seq></Container:Directory></rdf:Description></rdf:RDF></x:xmpmeta>',
  );
  const index = (size) =>
    segment(
      0xe2,
      'MPF\0MM\0*',
      ...[u32(8), u16(2), u16(0xb001, 4), u32(1, 2), u16(0xb002, 7), u32(32, 38, 0)],
      u32(0x30000, size, 0, 0, 0, gainMap.length, size - 10 - xmp.length, 0),
    );
  const rest = tagged(photo, '-XMP:all=').subarray(2);
  const size = 2 + xmp.length + index(0).length + rest.length;
  return join([0xff, 0xd8], xmp, index(size), rest, gainMap, clip);
}

/** Samsung's layout: a named block, and after it a directory that counts backwards. */
export function samsungMotionPhoto(photo, clip) {
  const long = (...values) => u32(...values).swap32();
  const block = join([0, 0, 0x30, 0x0a], long(16), 'MotionPhoto_Data', clip);
  const directory = join(
    'SEFH',
    long(106, 1),
    [0, 0, 0x30, 0x0a],
    long(block.length, block.length),
  );
  return join(photo, block, directory, long(directory.length), 'SEFT');
}

/** In HEIF the clip has a box of its own, and Samsung's block gives its offset and its size. */
export function heifMotionPhoto(photo, clip) {
  const pointer = join('mpv2', u32(photo.length + 8, clip.length));
  return join(photo, box('mpvd', clip), box('sefd', samsungMotionPhoto([], pointer)));
}

export function withPngChunk(png, type, ...parts) {
  const chunk = join(type, ...parts);
  const afterHeader = 33;
  return join(
    ...[png.subarray(0, afterHeader), u32(chunk.length - 4), chunk, u32(crc32(chunk))],
    png.subarray(afterHeader),
  );
}

/** A page that shows one JPEG, 160 pixels wide, which is stored with these filters. */
export function pdfShowing(stream, filters = '/DCTDecode', height = 120) {
  const streamOf = (dictionary, data) =>
    join(`<<${dictionary}/Length ${data.length}>>\nstream\n`, data, '\nendstream');
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    '<</Type/Page/Parent 2 0 R/MediaBox[0 0 160 120]/Resources<</XObject<</A 5 0 R>>>>/Contents 4 0 R>>',
    streamOf('/Filter/FlateDecode', deflateSync('160 0 0 120 0 0 cm /A Do')),
    streamOf(
      `/Subtype/Image/Width 160/Height ${height}/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter[${filters}]`,
      stream,
    ),
  ];
  let file = Buffer.from('%PDF-1.4\n');
  let table = 'xref\n0 6\n0000000000 65535 f \n';
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file = join(file, `${index + 1} 0 obj\n`, object, '\nendobj\n');
  }
  return join(file, table, `trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`);
}
