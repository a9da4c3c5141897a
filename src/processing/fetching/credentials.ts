import path from 'node:path';
import { z } from 'zod';
import { oneOrMore } from '../../platform/config-values.ts';

/** How to sign in to one host: with `headers` over HTTP, and with the rest over SFTP and FTP. */
export interface Credential {
  headers?: Record<string, string>;
  username?: string;
  password?: string;
  privateKey?: { text: string } | { file: string };
  passphrase?: string;
  /** The fingerprints that an SFTP server's key, or an FTPS server's certificate, may have. */
  hostKey?: string[];
}

/** By host. A host on a non-default port is written with that port. */
export type Credentials = Record<string, Credential>;

export function credentialSchema(baseFolder: string): z.ZodType<Credential> {
  const privateKey = z
    .string()
    .transform((it) =>
      /PRIVATE KEY-----|^PuTTY-/.test(it)
        ? { text: it.replaceAll('\\n', '\n') }
        : { file: path.resolve(baseFolder, it) },
    );
  const login = z
    .strictObject({
      username: z.string().describe('The user. Without credentials, FTP is anonymous'),
      password: z.string().optional().describe('The password of that user'),
      privateKey: privateKey
        .optional()
        .describe('For SFTP: the key itself, or the path of its file'),
      passphrase: z.string().optional().describe('The passphrase of that key'),
      hostKey: oneOrMore(z.string().trim())
        .optional()
        .describe(
          "The SHA-256 fingerprint of an SFTP server's key or an FTPS server's certificate, or " +
            'a list of them while the vendor changes keys',
        ),
    })
    .refine(
      (it) => it.password !== undefined || it.privateKey !== undefined,
      'expected `password` or `privateKey` beside `username`',
    );
  return z.union(
    [
      z
        .strictObject({ bearer: z.string().describe('A bearer token, for HTTP') })
        .transform((it) => authorized(`Bearer ${it.bearer}`)),
      login.transform((it) => ({
        ...it,
        ...(it.password !== undefined &&
          authorized(`Basic ${Buffer.from(`${it.username}:${it.password}`).toString('base64')}`)),
      })),
      z.strictObject({
        headers: z.record(z.string(), z.string()).describe('Headers to send, for HTTP'),
      }),
    ],
    'expected `bearer`, or `username` with `password` or `privateKey`, or `headers`',
  );
}

function authorized(authorization: string): Credential {
  return { headers: { authorization } };
}

/** The credential for the first of a host's names that has one. */
export function credentialFor(names: string[], credentials: Credentials): Credential {
  const all = Object.entries(credentials);
  const found = names.map((name) => all.find(([host]) => host.toLowerCase() === name)?.[1]);
  return found.find(Boolean) ?? {};
}
