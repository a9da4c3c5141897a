import path from 'node:path';
import { z } from 'zod';
import { webAddress, webhookSecret } from './config-values.ts';
import { PermanentError } from './errors.ts';
import { describeIssue } from './validation.ts';

function port(highest: number): z.ZodCoercedNumber {
  const expected = `expected a port from 1 to ${highest}`;
  return z.coerce.number(expected).int(expected).min(1, expected).max(highest, expected);
}

const baseUrl = webAddress.transform((url) => url.replace(/\/+$/, ''));

export const environmentSchema = z.object({
  MILLRACE_DATA: z.string().default('.millrace').describe('The data folder'),
  MILLRACE_CONFIG: z
    .string()
    .optional()
    .describe('The configuration file. By default it is `./millrace.yaml`, if that exists'),
  MILLRACE_CACHE: z
    .string()
    .optional()
    .describe(
      "Where downloaded programs and models are kept. By default it is your user's cache folder",
    ),
  MILLRACE_HOST: z
    .string()
    .default('127.0.0.1')
    .describe('The address that the server listens on. It speaks plain HTTP'),
  MILLRACE_PORT: port(65535).default(8470).describe('The port that the server listens on'),
  MILLRACE_TEMPORAL_PORT: port(64535)
    .default(7233)
    .describe('The port of embedded Temporal. Its Web UI uses this port plus 1000'),
  MILLRACE_TEMPORAL_UI: baseUrl
    .optional()
    .describe(
      'The address of the Temporal Web UI, for links to workflows. By default it is the ' +
        'embedded one',
    ),
  MILLRACE_PUBLIC_URL: baseUrl
    .optional()
    .describe(
      "The server's public address, for links. By default it is the local address. An " +
        '`https` address also marks cookies `Secure`',
    ),
  MILLRACE_TRUST_PROXY: z
    .string()
    .optional()
    .describe(
      'The address or range of a reverse proxy in front of the server, so that Millrace ' +
        "sees each client's own address",
    ),
  MILLRACE_DIRECT_PARTS: z
    .stringbool()
    .default(true)
    .describe(
      'Whether the parts of a direct upload go straight to S3. Turn it off if clients ' +
        'cannot reach the bucket',
    ),
  MILLRACE_METRICS_PORT: port(65535)
    .optional()
    .describe(
      "The port on which a worker serves the Temporal SDK's metrics, on `MILLRACE_HOST` " +
        'and with no token',
    ),
  MILLRACE_LOG_LEVEL: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('How much is logged. With `debug`, every step logs a line'),
  MILLRACE_ADMIN_TOKEN: z
    .string()
    .optional()
    .describe(
      'The API token that has full admin rights. By default it is generated once, into the ' +
        'data folder',
    ),
  MILLRACE_WEBHOOK_SECRET: webhookSecret
    .optional()
    .describe(
      'The secret that signs incoming webhooks: `whsec_` followed by base64. By default it ' +
        'is generated once, into the data folder',
    ),
  MILLRACE_URL: baseUrl
    .optional()
    .describe('The server that commands and the client call. By default it is the local instance'),
  MILLRACE_TOKEN: z
    .string()
    .optional()
    .describe(
      'The token that commands and the client send. By default it is the local admin token',
    ),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'expected postgres://…')
    .optional()
    .describe(
      'A Postgres database for the catalog. By default the catalog is SQLite, in the data ' +
        'folder',
    ),
  MILLRACE_STORAGE: z
    .string()
    .regex(/^s3:\/\/[^/]+/, 'expected s3://bucket/prefix')
    .optional()
    .describe(
      'Where blobs are kept, as `s3://bucket/prefix`. By default they are in the data folder',
    ),
  TEMPORAL_ADDRESS: z
    .string()
    .optional()
    .describe('The address of an external Temporal server, in place of the embedded one'),
  TEMPORAL_NAMESPACE: z.string().default('default').describe('The Temporal namespace'),
});

/** Where this process runs and what it connects to. Rules are in the configuration file. */
export type Settings = z.output<typeof environmentSchema>;

export function readSettings(environment: NodeJS.ProcessEnv = process.env): Settings {
  const given = Object.entries(environment).filter(([, value]) => value !== '');
  const result = environmentSchema.safeParse(Object.fromEntries(given));
  if (!result.success) throw new PermanentError(result.error.issues.map(describeIssue).join('\n'));
  return { ...result.data, MILLRACE_DATA: path.resolve(result.data.MILLRACE_DATA) };
}

/** The server's address, as a program on the same machine reaches it. */
export function localUrl({ MILLRACE_HOST: host, MILLRACE_PORT: port }: Settings): string {
  if (host === '0.0.0.0' || host === '::') return `http://127.0.0.1:${port}`;
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/**
 * The file where a server writes its address, so that commands run in the same folder can find it
 * on any port.
 */
export function urlFile(settings: Settings): string {
  return path.join(settings.MILLRACE_DATA, 'url');
}

export function catalogFile(settings: Settings): string {
  return path.join(settings.MILLRACE_DATA, 'catalog.db');
}

/** A backup's catalog has this name until all of its blobs have been copied. */
export function draftCatalogFile(settings: Settings): string {
  return `${catalogFile(settings)}.partial`;
}

/** The server's address for people and other systems. Links use it. */
export function publicUrl(settings: Settings): string {
  return settings.MILLRACE_PUBLIC_URL ?? localUrl(settings);
}
