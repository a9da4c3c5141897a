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
      path: place.describe(
        'A file, a glob, a folder, a ZIP, or an `http`, `https`, `s3`, `sftp`, `ftps` or ' +
          '`ftp` URL. A source may be written as its path alone',
      ),
      fields: fieldsSchema.default({}).describe("As the feed's `fields`, for this source only"),
      // For files of records.
      format: z
        .enum(FORMAT_NAMES)
        .optional()
        .describe('The format, if the extension does not tell it'),
      records: z
        .string()
        .min(1)
        .optional()
        .describe('The path to the records in JSON or XML, such as `data.items`'),
      sheet: scalar.optional().describe('The only sheet of a workbook to read. It may be hidden'),
      encoding: z
        .string()
        .refine(
          (it) => normalizeEncoding(it) !== null,
          'expected the name of an encoding, such as windows-1252 or shift_jis',
        )
        .optional()
        .describe('The encoding of the text, or of the names in a ZIP, such as `windows-1252`'),
      // For a folder of assets.
      metadata: place
        .optional()
        .describe(
          'For a folder: a CSV with a `path` or `file` column, whose other columns become ' +
            'metadata',
        ),
      mirror: z
        .boolean()
        .default(false)
        .describe("For a folder: keeps its structure, below the feed's `folder`"),
      minSize: size.optional().describe('For a folder: the smallest file to import'),
      maxSize: size.optional().describe('For a folder: the largest file to import'),
      types: oneOrMore(z.string())
        .optional()
        .describe('For a folder: the media types or extensions to import, judged by the file name'),
      watch: z
        .boolean()
        .default(false)
        .describe(
          'One worker lists the folder or bucket prefix every 5 s, and imports when it has ' +
            'changed. If that worker dies, another takes over within a minute. A server or a ZIP ' +
            'cannot be watched',
        ),
      stableFor: duration
        .optional()
        .describe(
          'How long a file must be unchanged before it is imported. By default that is 10s for ' +
            'a watched folder or a server, and otherwise there is no wait',
        ),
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
    sources: oneOrMore(orJust('path', source)).describe(
      'Where the records or the files are. See docs/feed-sources.md',
    ),
    fields: fieldsSchema
      .default({})
      .describe("Maps Millrace's field names to the names that the records use"),
    files: place
      .optional()
      .describe(
        'The folder, URL, bucket prefix or folder on a server that relative URLs are ' +
          'resolved against',
      ),
    ignore: z
      .array(z.string())
      .default([])
      .describe('Fields that are stored, but whose changes do not trigger an update'),
    obsolete: z
      .strictObject({
        field: z.string().describe('The field that says so'),
        values: oneOrMore(scalar).describe('The values that mean that a record is obsolete'),
      })
      .optional()
      .describe(
        "Marks records that are not imported. If such a record's asset exists, it is retired",
      ),
    dateOrder: z
      .enum(['dmy', 'mdy'])
      .optional()
      .describe('The order of day and month. Without it, a record dated `03/04/2030` is rejected'),
    folder: folderTemplateSchema
      .optional()
      .describe(
        "A template for the folder, which is tried before the filing rules. An import's " +
          '`notes` name any field of it that no record has',
      ),
    missing: z
      .enum(['keep', 'retire'])
      .default('keep')
      .describe('What becomes of assets that no source lists any more. `retire` takes them down'),
    approval: z
      .enum(['manual', 'auto'])
      .optional()
      .describe(
        '`auto` approves what the feed sends, unless an approval rule matches it. `manual` ' +
          'turns off automatic approval rules for this feed. Without either, the approval ' +
          'rules apply as to any asset',
      ),
    reviewFields: z
      .union([z.tuple([]), oneOrMore(z.string().min(1))])
      .optional()
      .describe('The fields whose change needs a new review. By default that is all of them'),
    publish: z
      .enum(['now', 'defer'])
      .default('now')
      .describe('`defer` holds new assets back until `millrace publish`'),
    schedule: scheduleSchema
      .optional()
      .describe('When the feed is imported, as five cron fields in `timeZone`'),
    credentials: z
      .record(z.string(), credentialSchema(baseFolder))
      .default({})
      .describe(
        'How to sign in, by host: with `bearer`, with `headers`, or with `username` and ' +
          'either `password` or `privateKey`',
      ),
    downloadsPerHost: z
      .int()
      .min(1)
      .default(8)
      .describe('How many downloads from one host run at once, across all workers'),
  });
}

export type Feed = z.output<ReturnType<typeof feedSchema>>;
export type Source = Feed['sources'][number];

export function feedsConfigSchema(baseFolder: string): z.ZodType<Map<string, Feed>> {
  return namedSections(feedSchema(baseFolder));
}
