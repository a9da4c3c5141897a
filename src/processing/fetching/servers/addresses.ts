import { unescape } from 'node:querystring';
import { credentialFor, type Credentials } from '../credentials.ts';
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

export function endpointOf(location: string, credentials: Credentials = {}): Endpoint {
  const url = new URL(location);
  const protocol = url.protocol.slice(0, -1) as Endpoint['protocol'];
  const host = url.hostname.toLowerCase();
  const port = Number(url.port) || (protocol === 'sftp' ? 22 : 21);
  const login = credentialFor([`${host}:${port}`, host], credentials);
  return {
    protocol,
    host: host.replace(/^\[(.*)\]$/, '$1'),
    port,
    subject: `${protocol}://${url.host}`,
    login: { ...login, username: unescape(url.username) || login.username },
  };
}
