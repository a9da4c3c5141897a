import { hash } from 'node:crypto';
import { isIP } from 'node:net';
import type { ConnectionOptions, TLSSocket } from 'node:tls';
import { Client, FTPError, type FTPContext, type FTPResponse } from 'basic-ftp';
import { upgradeSocket } from 'basic-ftp/dist/netUtils.js';
import {
  connectForPassiveTransfer,
  parseEpsvResponse,
  parsePasvResponse,
} from 'basic-ftp/dist/transfer.js';
import { PermanentError } from '../../../platform/errors.ts';
import {
  brokenOff,
  isPinned,
  loginRefused,
  notPinned,
  type Connector,
  type Endpoint,
} from './connection.ts';
import { FtpConnection } from './ftp-connection.ts';

/** On this port TLS starts at once. On any other it is asked for, with `AUTH TLS`. */
const IMPLICIT_TLS_PORT = 990;

/** Some servers say that they are full with the code of a wrong password. */
const IS_FULL = /too many|maximum number/i;

export const ftpConnector: Connector = (endpoint, dial, config) => async () => {
  const { protocol, host, port, subject, login } = endpoint;
  const isImplicit = protocol === 'ftps' && port === IMPLICIT_TLS_PORT;
  // `distrustOf` judges each certificate instead, before anything is sent or believed.
  const tls: ConnectionOptions = {
    host,
    servername: isIP(host) ? undefined : host,
    rejectUnauthorized: false,
  };
  const client = new Client(Math.ceil(config.readTimeout));
  const { ftp } = client;
  const socket = await dial();
  try {
    ftp.socket = isImplicit ? await upgradeSocket(socket, tls, ftp.timeout) : socket;
    await ftp.handle(undefined, (reply, task) =>
      reply instanceof Error ? task.reject(reply) : task.resolve(reply),
    );
    if (protocol === 'ftps') {
      if (isImplicit) ftp.tlsOptions = tls;
      else await client.useTLS(tls);
      const distrust = distrustOf(endpoint, ftp.socket as TLSSocket);
      if (distrust) throw distrust;
    }
    await client.sendIgnoringError('OPTS UTF8 ON');
    await client.login(login.username, login.password);
    await client.useDefaultSettings();
    client.prepareTransfer = passiveMode(endpoint);
    return new FtpConnection(subject, client, await client.pwd());
  } catch (error) {
    client.close();
    socket.destroy();
    if (error instanceof PermanentError) throw error;
    if (!(error instanceof FTPError) || error.code < 500 || IS_FULL.test(error.message))
      throw brokenOff(subject, error);
    if (protocol === 'ftps' && !ftp.hasTLS)
      throw new PermanentError(`${subject} offers no TLS (${error.message}). Ask for it, or SFTP.`);
    if (protocol === 'ftp' && /encrypt|TLS|SSL/i.test(error.message))
      throw new PermanentError(`${subject} demands TLS. Start its URL with ftps://.`);
    throw loginRefused(endpoint);
  }
};

/** A pin replaces the usual check, since many of these servers have signed their own certificate. */
function distrustOf(endpoint: Endpoint, socket: TLSSocket): Error | undefined {
  const sha256 = hash('sha256', socket.getPeerCertificate().raw ?? '', 'buffer');
  if (endpoint.login.hostKey ? isPinned(endpoint, sha256) : socket.authorized) return undefined;
  const why = endpoint.login.hostKey ? '' : ` (${String(socket.authorizationError)})`;
  return notPinned(endpoint, `a certificate${why}`, sha256);
}

/**
 * Data goes to the address of the control connection, which the `fetch` rules have allowed. The one
 * that a server names is ignored: behind NAT it is wrong, and it could be anything on our network.
 */
function passiveMode(endpoint: Endpoint): (ftp: FTPContext) => Promise<FTPResponse> {
  let hasEpsv = true;
  async function open(ftp: FTPContext): Promise<FTPResponse> {
    const reply = await ftp.request(hasEpsv ? 'EPSV' : 'PASV');
    const port = hasEpsv ? parseEpsvResponse(reply.message) : parsePasvResponse(reply.message).port;
    const address = ftp.socket.remoteAddress;
    if (!address) throw new Error('The connection has closed.');
    await connectForPassiveTransfer(address, port, ftp);
    const data = ftp.dataSocket as TLSSocket;
    data.once('secureConnect', () => {
      const distrust = data.isSessionReused() ? undefined : distrustOf(endpoint, data);
      if (distrust) ftp.closeWithError(distrust);
    });
    return reply;
  }
  return (ftp) =>
    open(ftp).catch((error: unknown) => {
      if (!hasEpsv || ftp.closed) throw error;
      hasEpsv = false;
      return open(ftp);
    });
}
