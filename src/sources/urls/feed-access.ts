import type { Credentials } from '../../processing/fetching/credentials.ts';
import { isOnServer, loginFor } from '../../processing/fetching/servers/addresses.ts';
import type { ReadOptions } from '../../processing/fetching/servers/file-servers.ts';
import type { Feed, Source } from '../feeds/config.ts';

/** How long a file must be unchanged by default, where files are seen while they are arriving. */
export const USUAL_STABLE_MS = 10_000;

/** How a feed's files are reached. A file of no one source waits as long as the least patient does. */
export function accessOf(
  feed: Feed,
  source?: Source,
): Required<Pick<ReadOptions, 'credentials' | 'stableMs'>> {
  const waits = (source ? [source] : feed.sources).map((it) => it.stableFor ?? USUAL_STABLE_MS);
  return { credentials: credentialsOf(feed), stableMs: Math.min(...waits) };
}

/**
 * A server's login is kept from the web server on the same host. Otherwise a record with an `http://`
 * URL would have the SFTP password sent unencrypted.
 */
function credentialsOf({ sources, files, credentials }: Feed): Credentials {
  const places = [files, ...sources.flatMap(({ path, metadata }) => [path, metadata])];
  const logins = places.flatMap((it) => (it && isOnServer(it) ? loginFor(it, credentials) : []));
  return Object.fromEntries(
    Object.entries(credentials).map(([host, credential]) => [
      host,
      logins.includes(credential) ? { ...credential, headers: undefined } : credential,
    ]),
  );
}
