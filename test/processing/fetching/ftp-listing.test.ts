import { expect, test } from '@jest/globals';
import { parseListingLine } from '../../../src/processing/fetching/servers/ftp-listing.ts';

const DATED = 'Look 2 May 14 2024 back.jpg';

test.each([
  ['Type=File;Size=5;Modify=20300102094900; A.jpg', 'A.jpg'],
  ['size=5;TYPE=FILE; b;Type=Dir;.jpg', 'b;Type=Dir;.jpg'],
  [`-rw-r--r-- 1 ftp ftp 5 Jan 02 09:49 ${DATED}`, DATED],
  [`-rw-r--r--    1 0        0               5 Jan 02  2030 ${DATED}`, DATED],
  [`-rw-r--r-- 1 ftp ftp 5 2030-01-02 09:49 ${DATED}`, DATED],
  [`-rw-r--r-- 1 ftp ftp 5 02 Jan 09:49 ${DATED}`, DATED],
  ['-rw-r--r-- 1 ftp 5 Jan 02 09:49 1 a.jpg', '1 a.jpg'],
  ['-rw-r--r--   1 ftp Team 2         5 Jan 02 09:49 a.jpg', 'a.jpg'],
])('%j is a file of 5 bytes named %j', (line, name) => {
  const files = parseListingLine(line);
  expect(files.map((it) => [it.isFile, it.size, it.name])).toEqual([[true, 5, name]]);
});
