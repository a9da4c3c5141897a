import { unescape } from 'node:querystring';
import { PermanentError } from '../../platform/errors.ts';
import { credentialFor, type Credentials } from './credentials.ts';
import { describeUrl } from './http-failures.ts';

export const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/** One request of a download: where it goes, and the credentials that may go there. */
export interface Hop {
  url: URL;
  authorization: string | undefined;
}

export function firstHop(text: string): Hop {
  const url = httpUrl(text);
  // The message omits the URL: if it does not parse, we cannot tell which part is secret.
  if (!url) throw new PermanentError('The URL cannot be fetched: give a full http or https URL.');
  return { url, authorization: basicAuthorization(url) };
}

/**
 * Credentials follow a redirect only within the same origin. Once dropped they stay dropped, even
 * if a later redirect leads back.
 */
export function nextHop(from: Hop, location: string): Hop {
  // Servers put raw UTF-8 in Location, and undici reads headers as Latin-1.
  const escaped = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  const url = httpUrl(escaped, from.url);
  if (!url) {
    throw new PermanentError(
      `${describeUrl(from.url)} redirects to something other than an http or https URL. ` +
        'Give the address of the file itself.',
    );
  }
  const carried = url.origin === from.url.origin ? from.authorization : undefined;
  return { url, authorization: basicAuthorization(url) ?? carried };
}

/**
 * Returns the headers configured for this hop's host. A download that began over TLS never sends
 * them over plain HTTP.
 */
export function headersFor(
  { url }: Hop,
  start: Hop,
  credentials: Credentials,
): Record<string, string> {
  if (start.url.protocol === 'https:' && url.protocol !== 'https:') return {};
  const names = url.origin === start.url.origin ? [url.host, url.hostname] : [url.host];
  const { headers = {} } = credentialFor(names, credentials);
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]),
  );
}

function httpUrl(text: string, base?: URL): URL | undefined {
  if (!URL.canParse(text, base?.href)) return undefined;
  const url = new URL(text, base);
  return url.protocol === 'http:' || url.protocol === 'https:' ? url : undefined;
}

function basicAuthorization({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  // Unlike decodeURIComponent, unescape accepts a password with a bare % in it.
  return `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}`;
}
