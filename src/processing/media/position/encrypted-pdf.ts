import { matchesIn, type Bytes } from '../embedded/bytes.ts';
import { LARGEST_PART, NotCleanError } from './carrier.ts';
import { HOLDS_METADATA } from './carriers/pdf-stream.ts';

const ENCRYPTED = /\/Encrypt\s{0,9}(?:\d{1,9}\s+\d{1,5}\s+R|<<)/;

/**
 * Returns the decrypted copy of a PDF that has to be searched in that form. Most encrypted PDFs only
 * restrict printing or copying, and open without a password.
 */
export async function decryptedPdf(bytes: Bytes): Promise<Buffer | undefined> {
  // Encryption hides what is in a stream, but not what kind of stream it is.
  if (!(await has(bytes, ENCRYPTED)) || !(await has(bytes, HOLDS_METADATA))) return undefined;
  if (bytes.size > LARGEST_PART) throw NotCleanError.unreadable('it is encrypted, and too large');
  const { PDFDocument } = await import('@cantoo/pdf-lib');
  const data = await bytes.read(0, bytes.size);
  try {
    const document = await PDFDocument.load(data, { password: '', updateMetadata: false });
    const options = { useObjectStreams: false, updateFieldAppearances: false };
    return Buffer.from(await document.save(options));
  } catch {
    throw NotCleanError.unreadable('it needs a password');
  }
}

async function has(bytes: Bytes, pattern: RegExp): Promise<boolean> {
  return !(await matchesIn(bytes, pattern).next()).done;
}
