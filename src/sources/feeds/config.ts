import path from 'node:path';
import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import { z } from 'zod';
import { folderTemplateSchema } from '../../assets/filing/filing-rules.ts';
import { isZipName } from '../../assets/intake/zip-rules.ts';
import { duration, namedSections, oneOrMore, size, orJust } from '../../platform/config-values.ts';
import { scheduleSchema } from '../../platform/cron.ts';
import { credentialSchema } from '../../processing/fetching/credentials.ts';
import { isOnServer } from '../../processing/fetching/servers/addresses.ts';
import { FORMAT_NAMES } from './reading/format.ts';

/** `key`, `url`, `name`, `hash` and `modified` are special. Any other field becomes metadata. */
const fieldsSchema = z.record(z.string(), z.string().min(1));

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const URL_OF_PLACE = /^(https?|s3|sftp|ftps?):\/\//;

/** A file's URL is made from the server's, and is stored, so that can have no password. */
function isPlainUrl(text: string): boolean {
  return (
    URL.canParse(text) && !/[?#]/.test(text) && !new URL(text).password && !!new URL(text).host
  );
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `Feed` comes from it
function feedSchema(baseFolder: string) {
  const place = z
    .string()
    .min(1)
    .refine((it) => !/^\w{2,}:\/\//.test(it) || URL_OF_PLACE.test(it), {
      error: 'expected a path, or an http, https, s3, sftp, ftps or ftp URL',
    })
    .refine((it) => !isOnServer(it) || isPlainUrl(it), {
      error:
        'expected a URL such as sftp://files.example/out/, with ? and # written as %3F and %23, ' +
        'and its password under `credentials`',
    })
    .transform((it) => (URL_OF_PLACE.test(it) ? it : path.resolve(baseFolder, it)));

  const source = z
    .strictObject({
      /** A file, a glob, a URL, a folder, a bucket prefix or a ZIP. */
      path: place,
      fields: fieldsSchema.default({}),
      // For files of records.
      format: z.enum(FORMAT_NAMES).optional(),
      records: z.string().min(1).optional(),
      /** The only sheet of a workbook to read. */
      sheet: scalar.optional(),
      encoding: z
        .string()
        .refine(
          (it) => normalizeEncoding(it) !== null,
          'expected the name of an encoding, such as windows-1252 or shift_jis',
        )
        .optional(),
      // For a folder of assets.
      metadata: place.optional(),
      mirror: z.boolean().default(false),
      minSize: size.optional(),
      maxSize: size.optional(),
      types: oneOrMore(z.string()).optional(),
      watch: z.boolean().default(false),
      stableFor: duration.optional(),
    })
    .refine((it) => !(it.watch && isOnServer(it.path)), {
      path: ['watch'],
      error:
        'expected a `schedule` instead, since a server may ban whoever lists it every few seconds',
    })
    .refine((it) => !(it.watch && (it.format === 'zip' || isZipName(it.path))), {
      path: ['watch'],
      error: 'expected a `schedule` instead, since only a folder or a bucket prefix can be watched',
    });

  return z.strictObject({
    sources: oneOrMore(orJust('path', source)),
    fields: fieldsSchema.default({}),
    /** What a record's relative URL is relative to. */
    files: place.optional(),
    ignore: z.array(z.string()).default([]),
    obsolete: z.strictObject({ field: z.string(), values: oneOrMore(scalar) }).optional(),
    dateOrder: z.enum(['dmy', 'mdy']).optional(),
    folder: folderTemplateSchema.optional(),
    missing: z.enum(['keep', 'retire']).default('keep'),
    approval: z.enum(['manual', 'auto']).optional(),
    /** The fields whose change needs a new review. By default that is all of them. */
    reviewFields: z.union([z.tuple([]), oneOrMore(z.string().min(1))]).optional(),
    publish: z.enum(['now', 'defer']).default('now'),
    schedule: scheduleSchema.optional(),
    credentials: z.record(z.string(), credentialSchema(baseFolder)).default({}),
    downloadsPerHost: z.int().min(1).default(8),
  });
}

export type Feed = z.output<ReturnType<typeof feedSchema>>;
export type Source = Feed['sources'][number];

export function feedsConfigSchema(baseFolder: string): z.ZodType<Map<string, Feed>> {
  return namedSections(feedSchema(baseFolder));
}
