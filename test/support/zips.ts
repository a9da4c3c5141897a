import { crc32, deflateRawSync } from 'node:zlib';

/**
 * A ZIP of `{ name: content }`, or of `[name, content, header]` triples. Its names are not flagged as
 * UTF-8, as on macOS, and may be bytes. `header` may set `flags`, `method`, `size`, `crc` and `mode`,
 * which no library lets a caller get wrong.
 */
export function zipOf(files) {
  const [bodies, index] = [[], []];
  let offset = 0;
  for (const [given, text, header] of Array.isArray(files) ? files : Object.entries(files)) {
    const [name, content] = [Buffer.from(given), Buffer.from(text)];
    const {
      flags = 0,
      method = 8,
      size = content.length,
      crc = crc32(content),
      mode = 0,
    } = header ?? {};
    const packed = method === 8 ? deflateRawSync(content) : content;
    const shared = numbers(
      [2, 20],
      [2, flags],
      [2, method],
      [4, 0x210000],
      [4, crc],
      [4, packed.length],
      [4, size],
      [2, name.length],
      [2, 0],
    );
    const body = Buffer.concat([numbers([4, 0x04034b50]), shared, name, packed]);
    bodies.push(body);
    index.push(
      numbers([4, 0x02014b50], [2, 0x314]),
      shared,
      numbers([6, 0], [2, 0], [2, mode], [4, offset]),
      name,
    );
    offset += body.length;
  }
  const directory = Buffer.concat(index);
  const end = numbers(
    [4, 0x06054b50],
    [4, 0],
    [2, bodies.length % 2 ** 16],
    [2, bodies.length % 2 ** 16],
    [4, directory.length],
    [4, offset],
    [2, 0],
  );
  return Buffer.concat([...bodies, directory, end]);
}

function numbers(...fields) {
  return Buffer.concat(
    fields.map(([width, value]) => {
      const bytes = Buffer.alloc(width);
      bytes.writeUIntLE(value, 0, width);
      return bytes;
    }),
  );
}
