import { request } from 'undici';
import { z } from 'zod';
import { duration } from '../../platform/config-values.ts';
import { PermanentError, UnreachableError } from '../../platform/errors.ts';
import { parseExactly } from '../../platform/exact-json.ts';
import { metadataSchema } from '../../platform/metadata-schema.ts';
import { valueAt, type Json, type Metadata } from '../../platform/metadata.ts';
import { describeIssue } from '../../platform/validation.ts';
import { networkError, statusError } from '../fetching/http-failures.ts';
import { readBody } from '../fetching/read-body.ts';
import { conditionSchema, matches, notAllowedHere, type Facts } from '../rules/condition.ts';
import { fillTemplate, templateSchema } from '../rules/template.ts';

const MAX_REPLY_BYTES = 4 * 2 ** 20;

export const lookupConfigSchema = z.strictObject({
  url: templateSchema
    .refine(
      (url) => /^https?:\/\/[^/?#{}@]+([/?]|$)/.test(url) && URL.canParse(url),
      'expected an http or https URL, with any {field} after the host, and credentials in `headers`',
    )
    .describe(
      "The address to ask. `{field}` is replaced by that metadata field's value, " +
        'URL-escaped, and an asset that lacks the field skips the step. Senders control ' +
        'metadata, so the host cannot have a `{field}`',
    ),
  method: z
    .enum(['GET', 'POST'])
    .optional()
    .describe(
      'By default it is `GET` if the URL has a `{field}`, and otherwise `POST`, with the ' +
        'body `{ id, name, type, folder, metadata }`',
    ),
  headers: z
    .record(z.string(), z.string())
    .default({})
    .describe('Headers to send, such as credentials'),
  when: conditionSchema
    .extend({ term: notAllowedHere('terms are mapped after the lookup') })
    .optional()
    .describe('The assets to look up. It cannot use `term`'),
  fields: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      'Each field to set, with its path in the reply. Without this, the whole reply is merged',
    ),
  timeout: duration.prefault('10s').describe('The time limit for one request'),
});
export type LookupConfig = z.output<typeof lookupConfigSchema>;

export interface LookedUp {
  /** Absent if the other system does not know the asset, so that its earlier answer is kept. */
  metadata?: Metadata;
  warnings: string[];
}

interface Question {
  url: string;
  /** What is posted, besides the asset's id. */
  body?: Omit<Facts, 'terms'>;
}

/** What the other system would be asked. There is nothing if `when` does not match or the URL cannot be filled. */
export function questionFor(config: LookupConfig, facts: Facts): Question | undefined {
  const { name, type, folder, metadata } = facts;
  const url = fillTemplate(config.url, metadata, escapeForUrl);
  if (url === undefined || !matches(config.when, facts)) return undefined;
  const method = config.method ?? (config.url.includes('{') ? 'GET' : 'POST');
  return method === 'GET' ? { url } : { url, body: { name, type, folder, metadata } };
}

/** Asks another system about an asset, if there is a question for it. */
export async function lookUp(
  config: LookupConfig,
  asset: Facts & { id: string },
  signal: AbortSignal,
): Promise<LookedUp | undefined> {
  const question = questionFor(config, asset);
  if (!question) return undefined;
  const { url } = question;

  const subject = `The lookup at ${new URL(url).origin}`;
  const { status, headers, text } = await ask(config, question, asset.id, subject, signal);
  if (status === 204) return { metadata: {}, warnings: [] };
  if (status === 404) return { warnings: [`${subject} does not know this asset.`] };
  if (status >= 300) throw statusError(subject, status, headers);

  const result = metadataSchema.safeParse(pick(parse(text, subject), config.fields));
  if (result.success) return { metadata: withoutNulls(result.data), warnings: [] };
  const problem = result.error.issues.map(describeIssue).join('; ');
  throw new PermanentError(`${subject} gave a reply that cannot be merged: ${problem}.`);
}

/**
 * Rejects `.` and `..`, which a URL treats as relative path segments even when they are escaped.
 */
function escapeForUrl(value: string): string | undefined {
  return /^\.\.?$/.test(value) ? undefined : encodeURIComponent(Buffer.from(value).toString());
}

async function ask(
  config: LookupConfig,
  { url, body: facts }: Question,
  id: string,
  subject: string,
  signal: AbortSignal,
): Promise<{ status: number; headers: Parameters<typeof statusError>[2]; text: string }> {
  const method = facts ? 'POST' : 'GET';
  const timeout = AbortSignal.timeout(config.timeout);
  try {
    const { statusCode, headers, body } = await request(url, {
      method,
      headers: {
        accept: 'application/json',
        ...(method === 'POST' && { 'content-type': 'application/json' }),
        ...config.headers,
      },
      body: facts && JSON.stringify({ id, ...facts }),
      signal: AbortSignal.any([signal, timeout]),
    });
    return { status: statusCode, headers, text: await readBody(body, subject, MAX_REPLY_BYTES) };
  } catch (error) {
    if (!timeout.aborted) throw networkError(subject, error);
    throw new UnreachableError(`${subject} did not answer within ${config.timeout / 1000} s.`);
  }
}

function parse(text: string, subject: string): Json {
  try {
    return parseExactly(text);
  } catch {
    throw new Error(`${subject} answered with something other than JSON.`);
  }
}

function pick(reply: Json, fields: LookupConfig['fields']): Json {
  if (!fields) return reply;
  const entries = Object.entries(fields).map(([name, path]) => [
    name,
    valueAt(reply, path) ?? null,
  ]);
  return Object.fromEntries(entries) as Metadata;
}

/** Drops nulls, so that a field that the other system lacks does not erase the file's own value. */
function withoutNulls(metadata: Metadata): Metadata {
  return Object.fromEntries(Object.entries(metadata).filter(([, value]) => value !== null));
}
