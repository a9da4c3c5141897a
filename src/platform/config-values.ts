import { availableParallelism } from 'node:os';
import path from 'node:path';
import bytes from 'bytes';
import ms from 'ms';
import { Webhook } from 'standardwebhooks';
import { z } from 'zod';

// Schemas for the kinds of value that recur in the configuration.

const DURATION = 'expected a duration with its unit, such as 500ms, 30s, 5m or 2h';
const SIZE = 'expected a size such as 500KB, 20MB or 10GB';

/** Node.js fires a timer immediately if its delay is longer than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** `90d`, as milliseconds. A bare number is refused: it could be seconds or milliseconds. */
export const period = z
  .string(DURATION)
  .trim()
  .regex(/^\d+(\.\d+)? ?[a-z]+$/i, DURATION)
  .transform((text): number => ms(text as ms.StringValue))
  .pipe(z.number(DURATION).positive(DURATION).max(ms('1000y'), 'expected at most 1000 years'));

/** A period that is short enough for `setTimeout`. */
export const duration = period.pipe(z.number().max(LONGEST_TIMER_MS, 'expected at most 24 days'));

/** `20MB` or a plain count, as bytes. Units are powers of 1024. */
export const size = z
  .union([z.number(), z.string()], SIZE)
  .transform((value) => String(value).trim())
  .pipe(z.string().regex(/^\d+(\.\d+)? ?([kmgt]i?b|b)?$/i, SIZE))
  .transform((text) => bytes.parse(text.replace(/i/i, '')))
  .pipe(z.number(SIZE).positive(SIZE));

/** A count whose default depends on the machine, so the reference shows that default in words. */
export function oneForEachCore(more = 0): z.ZodDefault<z.ZodInt> {
  return z
    .int()
    .min(1)
    .default(() => availableParallelism() + more)
    .meta({ defaultInWords: `one for each core${more ? `, plus ${more}` : ''}` });
}

/** A path, made absolute against the folder that holds the configuration file. */
export function filePath(baseFolder: string): z.ZodType<string, string> {
  return z
    .string()
    .min(1)
    .transform((value) => path.resolve(baseFolder, value));
}

/**
 * The schemas that also take a shorter form. The JSON Schema for editors has to be told of it. They
 * are known by their definitions, because `describe` makes a copy that shares only that.
 */
export const SHORT_FORMS = new WeakMap<z.core.$ZodTypeDef, 'one item' | 'text'>();

/** A section that may be given as the value of its main key alone. */
export function orJust<Section extends z.ZodType>(
  key: string,
  section: Section,
): z.ZodType<z.output<Section>> {
  const schema = z.preprocess(
    (value): unknown => (typeof value === 'string' ? { [key]: value } : value),
    section,
  );
  SHORT_FORMS.set(schema.def, 'text');
  return schema;
}

/** One value or a list of them, as a list. */
export function oneOrMore<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  const schema = z.preprocess(
    (value): unknown => (Array.isArray(value) ? value : [value]),
    z.array(item).min(1),
  );
  SHORT_FORMS.set(schema.def, 'one item');
  return schema;
}

/**
 * Sections that the user names. The names are restricted because they appear in URLs and workflow
 * ids.
 */
export function namedSections<Section extends z.ZodType>(
  section: Section,
): z.ZodType<Map<string, z.output<Section>>> {
  const expected = 'expected a name of up to 64 letters, digits, dashes and underscores';
  return z
    .record(z.string().regex(/^[\w-]{1,64}$/), section, {
      error: ({ code }) => (code === 'invalid_key' ? expected : undefined),
    })
    .transform((sections) => new Map(Object.entries(sections)))
    .prefault({});
}

export const webAddress = z.url({
  protocol: /^https?$/,
  error: 'expected an http or https address',
});

/** Validated by the signing library itself, which is stricter about base64 than Node.js is. */
export const webhookSecret = z.string().refine((secret) => {
  try {
    new Webhook(secret);
    return true;
  } catch {
    return false;
  }
}, 'expected whsec_ followed by base64, as from `openssl rand -base64 32`');

export const bucketNameSchema = z.string().regex(/^[^/:]+$/, 'expected the name of a bucket');
