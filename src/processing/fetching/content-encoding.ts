import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import { PermanentError } from '../../platform/errors.ts';
import { forLaterReading } from '../../platform/streams.ts';

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createGunzip],
  ['x-gzip', createGunzip],
  ['deflate', createInflate],
  ['br', createBrotliDecompress],
]);

const UNSUPPORTED = new Set(['zstd', 'compress', 'x-compress', 'dcb', 'dcz']);

/**
 * A file that is stored compressed may be compressed again in transit. More layers than that would
 * only waste memory.
 */
const MAX_LAYERS = 2;

/**
 * Decompresses the body according to its Content-Encoding. Like browsers, it ignores values that
 * are not a compression, because object stores return whatever the uploader set, such as `UTF-8` or
 * `aws-chunked`.
 */
export function decodeBody(
  subject: string,
  body: Readable,
  header: string | string[] = [],
): Readable {
  const labels = [header].flat().flatMap((line) => line.split(','));
  const codings = labels.map((label) => label.trim().toLowerCase());
  const decoders = codings.flatMap((coding) => DECODERS.get(coding) ?? []);
  if (decoders.length > MAX_LAYERS || codings.some((coding) => UNSUPPORTED.has(coding))) {
    throw new PermanentError(
      `${subject} has a Content-Encoding that cannot be undone. ` +
        'Serve the file plain, or with one of gzip, deflate and br.',
    );
  }
  // An error in any stream also destroys the last one, so the reader sees the error.
  return decoders.reduceRight<Readable>(
    (stream, createDecoder) => pipeline(stream, forLaterReading(createDecoder()), () => {}),
    body,
  );
}
