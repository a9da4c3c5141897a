import bytes from 'bytes';
import { z } from 'zod';
import { size } from '../../platform/config-values.ts';
import { Refusal } from '../../platform/errors.ts';

export const limitsConfigSchema = z
  .strictObject({
    fileSize: size.prefault('10GB').describe('The largest file that is accepted'),
    filesPerUpload: z
      .int()
      .min(1)
      .max(5000)
      .default(1000)
      .describe('The most files in one request, up to 5,000'),
    blobCache: size
      .prefault('2GB')
      .describe(
        'How much each process keeps of its local copies of blobs that are in S3, besides ' +
          'those in use',
      ),
  })
  .prefault({});
export type Limits = z.output<typeof limitsConfigSchema>;

/** Streams a file through. Throws as soon as it exceeds the limit, or at the end if it is empty. */
export async function* withinLimit(
  source: AsyncIterable<Uint8Array>,
  name: string,
  maxBytes: number,
): AsyncGenerator<Uint8Array> {
  let seen = 0;
  for await (const chunk of source) {
    seen += chunk.length;
    if (seen > maxBytes) {
      const limit = bytes.format(maxBytes);
      throw new Refusal('too-large', `"${name}" is over the limit of ${limit} (limits.fileSize).`);
    }
    yield chunk;
  }
  if (seen === 0) throw new Refusal('invalid', `"${name}" is empty.`);
}
