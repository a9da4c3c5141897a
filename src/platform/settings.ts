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

const environmentSchema = z.object({
  MILLRACE_DATA: z.string().default('.millrace'),
  MILLRACE_CONFIG: z.string().optional(),
  MILLRACE_HOST: z.string().default('127.0.0.1'),
  MILLRACE_PORT: port(65535).default(8470),
  // The Web UI listens on this port plus 1000.
  MILLRACE_TEMPORAL_PORT: port(64535).default(7233),
  MILLRACE_TEMPORAL_UI: baseUrl.optional(),
  MILLRACE_PUBLIC_URL: baseUrl.optional(),
  MILLRACE_TRUST_PROXY: z.string().optional(),
  MILLRACE_DIRECT_PARTS: z.stringbool().default(true),
  MILLRACE_METRICS_PORT: port(65535).optional(),
  MILLRACE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  MILLRACE_ADMIN_TOKEN: z.string().optional(),
  MILLRACE_WEBHOOK_SECRET: webhookSecret.optional(),
  MILLRACE_URL: baseUrl.optional(),
  MILLRACE_TOKEN: z.string().optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'expected postgres://…')
    .optional(),
  MILLRACE_STORAGE: z
    .string()
    .regex(/^s3:\/\/[^/]+/, 'expected s3://bucket/prefix')
    .optional(),
  TEMPORAL_ADDRESS: z.string().optional(),
  TEMPORAL_NAMESPACE: z.string().default('default'),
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
