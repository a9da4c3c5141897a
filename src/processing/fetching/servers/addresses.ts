import { unescape } from 'node:querystring';
import { credentialFor, type Credential, type Credentials } from '../credentials.ts';
import type { Endpoint } from './connection.ts';

export function isOnServer(place: string): boolean {
  return /^(sftp|ftps?):\/\//.test(place);
}

/** The levels of a URL's path, as the server names them. */
export function levelsOf(location: string): string[] {
  // Unlike decodeURIComponent, unescape accepts a name with a bare % in it.
  return new URL(location).pathname
    .split('/')
    .filter(Boolean)
    .map((level) => unescape(level));
}

/** The location of what is below a folder. It is spelt one way, however the folder's URL is. */
export function locationBelow(folder: string, ...below: string[]): string {
  const { protocol, username, host } = new URL(folder);
  const path = [...levelsOf(folder), ...below].map(encodeURIComponent).join('/');
  return `${protocol}//${username && `${username}@`}${host.toLowerCase()}/${path}`;
}

export function folderOf(location: string): string {
  return location.slice(0, location.lastIndexOf('/') + 1);
}

/** A path is absolute, unless it starts with `~`. Then it is relative to the folder of the login. */
export function pathOn(location: string): string {
  const levels = levelsOf(location);
  return levels[0] === '~' ? ['.', ...levels.slice(1)].join('/') : `/${levels.join('/')}`;
}

function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === 'sftp:' ? 22 : 21);
}

export function loginFor(location: string, credentials: Credentials): Credential {
  const url = new URL(location);
  const host = url.hostname.toLowerCase();
  return credentialFor([`${host}:${portOf(url)}`, host], credentials);
}

export function endpointOf(location: string, credentials: Credentials = {}): Endpoint {
  const url = new URL(location);
  const login = loginFor(location, credentials);
  return {
    protocol: url.protocol.slice(0, -1) as Endpoint['protocol'],
    host: url.hostname.toLowerCase().replace(/^\[(.*)\]$/, '$1'),
    port: portOf(url),
    subject: `${url.protocol}//${url.host}`,
    login: { ...login, username: unescape(url.username) || login.username },
  };
}
