import { QUOTED_PATH } from '../../platform/errors.ts';
import { hasRole, type Caller } from './caller.ts';

/** A URL, an IP address or a host with a port. A sentence's own punctuation is no part of it. */
const ADDRESS = new RegExp(
  [
    String.raw`[a-z][a-z\d+]*://\S*[^\s.,:;)"]`,
    String.raw`\d{1,3}(?:\.\d{1,3}){3}:\d+`,
    String.raw`(?<=\bE(?:CONN[A-Z]+|NOTFOUND|AI_[A-Z]+|TIMEDOUT|(?:HOST|NET)UNREACH) )(?:[\w-]+(?:[.:]+[\w-]+)+|::1:\d+)`,
  ].join('|'),
  'g',
);
const AT_ADDRESS = new RegExp(` at (?:${ADDRESS.source})`, 'g');
const PATH_ON_DISK = new RegExp(` (?:-> )?${QUOTED_PATH.source}`, 'g');

/** An error names the server or the folder that failed, which is no business of outsiders such as contributors. */
export function hideAddresses(caller: Caller | undefined, message: string): string {
  if (caller && hasRole(caller, 'approver')) return message;
  return message
    .replace(PATH_ON_DISK, '')
    .replace(AT_ADDRESS, '')
    .replace(ADDRESS, (_, at: number) => (at === 0 ? 'Another server' : 'another server'))
    .replace(/Check the address and .+?\./, 'If this goes on, tell an admin.');
}
