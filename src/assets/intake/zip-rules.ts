import { PermanentError } from '../../platform/errors.ts';
import { isJunkFile } from './junk-files.ts';

// What may be unpacked from a ZIP, and under which names. The hub runs this too, so it uses nothing
// of Node.js.

const MOST_ENTRIES = 250_000;
export const MOST_ZIP_BYTES = 100 * 2 ** 30;
const HIGHEST_RATIO = 200;
/** Up to this size any ratio is harmless, and a blank scan does reach a thousand. */
const HARMLESS_BYTES = 256 * 2 ** 20;

const [STORED, DEFLATED] = [0, 8];

/** The upper half of code page 850, in which Western Windows writes names. No decoder has it. */
const CP850 =
  'ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐' +
  '└┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u00ad±‗¾¶§÷¸°¨·¹³²■\u00a0';

interface ZipEntry {
  rawName: Uint8Array;
  /** From the extra field that some programs add beside a name in a local encoding. */
  unicodeName: string | undefined;
  bytes: number;
  method: number;
  isEncrypted: boolean;
  externalAttributes: number;
}

export function isZipName(name: string): boolean {
  return /\.zip$/i.test(name);
}

export function checkEntryCount(zip: string, count: number): void {
  if (count <= MOST_ENTRIES) return;
  throw new PermanentError(
    `${zip} has more than ${MOST_ENTRIES.toLocaleString('en')} entries. Split it into several.`,
  );
}

/**
 * Gives a function that is shown each entry of the ZIP's index in turn, before anything is unpacked.
 * That gives a file's path, or nothing for a folder, a link or litter. It throws to refuse the ZIP.
 */
export function entryScreen(
  zip: string,
  zipBytes: number,
  encoding?: string,
): (entry: ZipEntry) => string | undefined {
  let [count, total] = [0, 0];
  const refusal = (problem: string): Error => new PermanentError(`${zip} ${problem}`);
  return (entry) => {
    checkEntryCount(zip, ++count);
    total += entry.bytes;
    if (total > MOST_ZIP_BYTES)
      throw refusal('unpacks to more than 100 GB. Split it into several.');
    if (total > HARMLESS_BYTES && total > HIGHEST_RATIO * zipBytes)
      throw refusal(
        `unpacks to more than ${HIGHEST_RATIO} times its size. Send its files as they are.`,
      );

    const name = (entry.unicodeName ?? decodeName(entry.rawName, encoding)).normalize();
    const levels = name.split(/[/\\]/).filter((level) => !/^(\.?|[A-Z]:)$/i.test(level));
    if (levels.includes('..'))
      throw refusal(`has a path that leads out of it, ${JSON.stringify(name)}. Make it again.`);
    const isLink = entry.externalAttributes >>> 28 === 0o12;
    if (isLink || /[/\\]$/.test(name) || levels.length === 0 || levels.some(isJunkFile))
      return undefined;
    if (entry.isEncrypted) throw refusal('needs a password. Make it again without one.');
    if (entry.method !== STORED && entry.method !== DEFLATED)
      throw refusal(`is packed by method ${entry.method}. Make it again with plain Deflate.`);
    return levels.join('/');
  };
}

export function damagedZip(zip: string, why: string): PermanentError {
  return new PermanentError(`${zip} is cut short, damaged or no ZIP (${why}). Get it again.`);
}

/**
 * macOS writes UTF-8 without saying so. Windows writes its DOS code page, which is the same as the
 * `encoding` of its text files only in East Asia and Thailand.
 */
function decodeName(raw: Uint8Array, encoding = 'windows-1252'): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(raw);
  } catch {
    const decoder = new TextDecoder(encoding);
    if (decoder.encoding === 'windows-1251') return new TextDecoder('ibm866').decode(raw);
    if (!/^(windows-125|iso-8859|utf)/.test(decoder.encoding)) return decoder.decode(raw);
    return Array.from(raw, (byte) => CP850[byte - 0x80] ?? String.fromCharCode(byte)).join('');
  }
}
