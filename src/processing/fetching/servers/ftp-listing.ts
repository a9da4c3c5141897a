import { parseList, type FileInfo } from 'basic-ftp';

/** An MLSD type may be written in any case, but the library knows it only in lower case. */
const MLSD_TYPE = /(?<=^|;)type=(file|[cp]?dir);/i;

/** Without padding before the size, the library looks for it as far on as in the file's name. */
const BEFORE_SIZE =
  /^[-dl]\S{9,10}(?: +\S+){2,4}?(?= \d+ ([a-z]{3} +\d+|\d+ [a-z]{3}|[\d-]{10}) +[\d:]+ )/i;

/** Reads one line of `MLSD` or `LIST`. It throws if the form is unknown. */
export function parseListingLine(line: string): FileInfo[] {
  return parseList(
    line.replace(MLSD_TYPE, (type) => type.toLowerCase()).replace(BEFORE_SIZE, '$& '),
  );
}
