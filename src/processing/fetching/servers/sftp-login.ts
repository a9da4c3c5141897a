import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import ssh2, { type ServerHostKeyAlgorithm } from 'ssh2';
import { codeOf, PermanentError } from '../../../platform/errors.ts';
import type { FetchConfig } from '../downloader.ts';
import {
  brokenOff,
  isPinned,
  loginRefused,
  notPinned,
  type Connection,
  type Connector,
  type Endpoint,
} from './connection.ts';
import { SftpConnection } from './sftp-connection.ts';

const KEY_TYPES: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

class UnknownKey extends Error {
  readonly key: Buffer;

  constructor(key: Buffer) {
    super('The host key is not pinned.');
    this.key = key;
  }
}

class NoCommonAlgorithm extends PermanentError {}

/** A server has a key of each of several types, and shows one. The pinned one may be another. */
export const sftpConnector: Connector = (endpoint, dial, config) => {
  let knownTypes = KEY_TYPES;
  return async () => {
    const privateKey = await privateKeyOf(endpoint);
    let refusal: Error | undefined;
    for (let types = knownTypes; ;) {
      try {
        const connection = await signIn(endpoint, await dial(), { types, privateKey }, config);
        knownTypes = types;
        return connection;
      } catch (error) {
        if (!(error instanceof UnknownKey))
          throw refusal && error instanceof NoCommonAlgorithm ? refusal : error;
        refusal ??= notPinned(endpoint, 'a host key', hash('sha256', error.key, 'buffer'));
        const shown = error.key.toString('latin1', 4, 4 + error.key.readUInt32BE());
        const others = types.filter((type) => type.replace(/^rsa-.*/, 'ssh-rsa') !== shown);
        if (!endpoint.login.hostKey || [0, types.length].includes(others.length)) throw refusal;
        types = others;
      }
    }
  };
};

async function privateKeyOf({ login, host }: Endpoint): Promise<string | undefined> {
  const { privateKey, passphrase } = login;
  if (!privateKey) return undefined;
  // The setting is not quoted, since a key that was taken for a path is still a secret.
  const unusable = (why: string): Error =>
    new PermanentError(
      `The \`privateKey\` for ${host} cannot be read (${why}). Give the key or the path of its ` +
        'file, in OpenSSH format, and its `passphrase` if it has one.',
    );
  const text =
    'text' in privateKey
      ? privateKey.text
      : await readFile(privateKey.file, 'utf8').catch((error: unknown) => {
          throw unusable(codeOf(error) ?? 'no such file');
        });
  const parsed = ssh2.utils.parseKey(text, passphrase);
  if (parsed instanceof Error) throw unusable(parsed.message);
  if (!parsed.isPrivateKey()) throw unusable('it is a public key');
  return text;
}

function signIn(
  endpoint: Endpoint,
  sock: Socket,
  { types, privateKey }: { types: ServerHostKeyAlgorithm[]; privateKey: string | undefined },
  config: FetchConfig,
): Promise<Connection> {
  const { subject, login } = endpoint;
  const { username = 'anonymous', password, passphrase } = login;
  const client = new ssh2.Client();
  const late = setTimeout(() => sock.destroy(new Error('it did not answer')), config.readTimeout);
  return new Promise<Connection>((resolve, reject) => {
    client.on('error', (error) => {
      if (error.level === 'client-authentication') reject(loginRefused(endpoint));
      else if (/no matching/.test(error.message))
        reject(new NoCommonAlgorithm(`${subject}: ${error.message}. Have that server updated.`));
      else reject(brokenOff(subject, error));
      sock.destroy();
    });
    client.on('close', () => reject(brokenOff(subject, 'it hung up')));
    // Many servers ask for the password in this way only.
    client.on('keyboard-interactive', (_name, _instructions, _language, prompts, answer) =>
      answer(prompts.map(() => password ?? '')),
    );
    client.on('ready', () =>
      client.sftp((error, sftp) => {
        if (!error) return resolve(new SftpConnection(subject, client, sock, sftp, config));
        reject(brokenOff(subject, error));
        sock.destroy();
      }),
    );
    client.connect({
      sock,
      username,
      password,
      privateKey,
      passphrase,
      tryKeyboard: password !== undefined,
      readyTimeout: 0,
      algorithms: { serverHostKey: types },
      hostVerifier(key: Buffer): boolean {
        const isKnown = isPinned(endpoint, hash('sha256', key, 'buffer'));
        if (!isKnown) reject(new UnknownKey(key));
        return isKnown;
      },
    });
  }).finally(() => clearTimeout(late));
}
