import { lookup } from 'node:dns';
import { once } from 'node:events';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { buildConnector } from 'undici';
import { PermanentError } from '../../platform/errors.ts';
import type { AddressPolicy } from './address-policy.ts';

/**
 * Opens sockets only to addresses that the policy allows. A host name is checked inside the
 * socket's own DNS lookup, so it cannot resolve to one address for the check and another for the
 * connection.
 */
export function guardedConnector(
  allows: AddressPolicy,
  timeoutMs: number,
): buildConnector.connector {
  const open = buildConnector({ timeout: timeoutMs, lookup: guardedLookup(allows) });
  return (options, callback) => {
    const host = options.hostname;
    // Node.js skips the lookup for an IP address, so check it here.
    if (isIP(host) && !allows(host, host)) queueMicrotask(() => callback(refusal(host), null));
    else open(options, callback);
  };
}

/** Opens a plain socket under the same rule, for protocols other than HTTP. */
export async function guardedSocket(
  allows: AddressPolicy,
  { host, port }: { host: string; port: number },
  timeout: number,
): Promise<Socket> {
  if (isIP(host) && !allows(host, host)) throw refusal(host);
  const socket = connect({ host, port, timeout, noDelay: true, lookup: guardedLookup(allows) });
  const giveUp = (): void =>
    void socket.destroy(Object.assign(new Error('Timed out'), { code: 'ETIMEDOUT' }));
  await once(socket.once('timeout', giveUp), 'connect');
  return socket.off('timeout', giveUp).setTimeout(0);
}

function guardedLookup(allows: AddressPolicy): LookupFunction {
  return (host, options, callback) => {
    lookup(host, { ...options, all: true }, (error, found) => {
      if (error) return callback(error, []);
      const allowed = found.filter(({ address }) => allows(host, address));
      const [first] = allowed;
      if (!first) return callback(refusal(host), []);
      if (options.all) callback(null, allowed);
      else callback(null, first.address, first.family);
    });
  };
}

/** The sender of the URL may see this message, so it omits what an internal name resolves to. */
function refusal(host: string): PermanentError {
  return new PermanentError(
    `Refused to connect to ${host}: its address is loopback, private, link-local or otherwise ` +
      'not public. If you trust this host, add it to fetch.allowHosts.',
  );
}
