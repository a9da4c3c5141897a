import type { Readable } from 'node:stream';

/**
 * For a stream that is handed to code that may wait before it reads. An error that nothing listens
 * to would end the process. This way the stream keeps it, and throws it once it is read.
 */
export function forLaterReading<Stream extends Readable>(stream: Stream): Stream {
  return stream.on('error', () => {});
}
