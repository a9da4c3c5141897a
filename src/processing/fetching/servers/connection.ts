import type { Socket } from 'node:net';
import { messageOf, PermanentError, UnreachableError } from '../../../platform/errors.ts';
import type { Credential } from '../credentials.ts';
import type { FetchConfig } from '../downloader.ts';

export interface Endpoint {
  protocol: 'sftp' | 'ftp' | 'ftps';
  host: string;
  port: number;
  /** Names the server in messages. */
  subject: string;
  login: Credential;
}

export interface RemoteFile {
  bytes: number;
  /** By the server's clock. It is 0 if the server does not say. */
  modifiedMs: number;
}

export interface RemoteEntry extends RemoteFile {
  name: string;
  isFolder: boolean;
}

/** A session on a server, which does one thing at a time. It closes itself if it cannot go on. */
export interface Connection {
  /** A folder's files and folders, without links. Throws rather than leave any out. */
  list(folder: string): AsyncIterable<RemoteEntry>;
  stat(file: string): Promise<RemoteFile>;
  /** The bytes from `start`. It may give more than `end`, or fewer if the file has changed. */
  read(file: string, start: number, end: number): AsyncIterable<Uint8Array>;
  isOpen(): boolean;
  close(): void;
}

/** Gives the function that signs in. `dial` opens a socket to the server, if the rules allow it. */
export type Connector = (
  endpoint: Endpoint,
  dial: () => Promise<Socket>,
  config: FetchConfig,
) => () => Promise<Connection>;

export class MissingPathError extends PermanentError {}

export function describePath(subject: string, path: string): string {
  return subject + path.replace(/^\./, '/~');
}

export function brokenOff(subject: string, cause: unknown): UnreachableError {
  return new UnreachableError(
    `${subject} is busy, or the connection broke (${messageOf(cause).trim()}). ` +
      'If this goes on, check that server.',
  );
}

export function loginRefused({ subject, host, login }: Endpoint): PermanentError {
  const who = login.username ?? 'an anonymous user';
  return new PermanentError(
    `${subject} refused the login of ${who}. Check the feed's \`credentials\` for ${host}.`,
  );
}

/** Accepts OpenSSH's `SHA256:…`, and the hex that OpenSSL and FTP programs show. */
export function isPinned({ login }: Endpoint, sha256: Buffer): boolean {
  return (login.hostKey ?? []).some(
    (pin) =>
      pin.replace(/=+$/, '') === fingerprintOf(sha256) ||
      pin.replace(/^SHA256:|:/gi, '').toLowerCase() === sha256.toString('hex'),
  );
}

function fingerprintOf(sha256: Buffer): string {
  return `SHA256:${sha256.toString('base64').replace(/=+$/, '')}`;
}

/** `shown` says what the server has identified itself with, such as "a host key". */
export function notPinned(
  { subject, host, login }: Endpoint,
  shown: string,
  sha256: Buffer,
): PermanentError {
  const problem = login.hostKey
    ? `that is not the pinned one, so another server may be posing as it`
    : 'that is not pinned';
  return new PermanentError(
    `${subject} has ${shown} ${problem}. If its owner confirms this fingerprint, set ` +
      `\`hostKey: "${fingerprintOf(sha256)}"\` in the feed's \`credentials\` for ${host}.`,
  );
}
