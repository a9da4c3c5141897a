import { DateTime } from 'luxon';
import { z } from 'zod';
import { readDate } from '../../platform/dates.ts';
import { Refusal } from '../../platform/errors.ts';
import { shortText } from '../../platform/validation.ts';
import { isCoordinate } from '../../processing/media/embedded/fields.ts';
import type { TokenGroups } from '../../storage/catalog/catalog.ts';
import { ASSET_STATUSES } from '../../storage/catalog/tables.ts';
import { hasRole, type Caller } from '../access/caller.ts';
import { folderPath } from '../filing/names.ts';
import { facetToken, type Facet } from '../indexing/facets.ts';
import { rangeTokens } from '../indexing/ranges.ts';
import { AVAILABILITIES } from '../release/availability.ts';

const flag = z.union([z.boolean(), z.stringbool()]).optional();
/** A filter that may be repeated. An asset must match each value. */
function repeatable(
  value: z.ZodString,
): z.ZodOptional<z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>> {
  return z.union([value, z.array(value).max(20)]).optional();
}

const fieldAndValue = shortText(500).regex(/.:./, 'expected field:value');

const assetId = shortText(200);
export const assetIdsSchema = z.array(assetId).min(1).max(5000);

export const filterSchema = z.strictObject({
  q: z
    .string()
    .max(500)
    .optional()
    .describe(
      'Words that must all occur. Use "quotes" for a phrase, -word to exclude, and word* for a prefix',
    ),
  ids: z.union([assetId, assetIdsSchema]).optional().describe('Any of these assets'),
  status: z.enum(ASSET_STATUSES).optional().describe('Of the newest revision'),
  availability: z.enum(AVAILABILITIES).optional().describe('Of what is live'),
  batch: shortText(200).optional().describe("A batch's id, or an import's"),
  feed: shortText(200).optional().describe("A feed's name"),
  folder: repeatable(shortText(1000)).describe('That folder and those below it'),
  term: repeatable(shortText(1000)).describe('A name or a full path; finds its descendants too'),
  type: repeatable(shortText(200)).describe('Such as image, or image/jpeg'),
  color: repeatable(shortText(50)).describe('The name of a main colour, such as red'),
  year: z
    .string()
    .regex(/^\d{4}$/)
    .optional()
    .describe('When it was taken, or else uploaded'),
  meta: repeatable(fieldAndValue).describe(
    'field:value, or a range of numbers or dates: rating:>=4, takenAt:2030-01..2030-03',
  ),
  collection: z.uuid("expected a collection's id").optional().describe("A collection's id"),
  mine: flag.describe("The caller's uploads"),
  myRejected: flag.describe('Assets of which the caller has sent or edited what was rejected'),
  inUse: flag.describe(
    'Assets whose approval stands, also if a later change waits or was rejected',
  ),
  duplicates: flag.describe('Copies of an earlier asset: with its bytes, or with its picture'),
  untagged: flag.describe('Assets that went on without the tagging model, and wait for it'),
  undescribed: flag.describe('Assets that went on without the describing model, and wait for it'),
  exampleOf: shortText(2000).optional().describe('Examples of the term with this full path'),
  counterExampleOf: shortText(2000).optional().describe('Its counter-examples'),
  failedCheck: repeatable(shortText(64)).describe("A check's name"),
  noFailedCheck: flag.describe('Assets that fail no check'),
  approvedBy: z.enum(['rule', 'person']).optional().describe('Of the live file'),
  spotCheck: flag.describe('Assets that wait for a spot check, in random order. For approvers'),
  drawnFrom: shortText(2000).optional().describe('With `spotCheck`, only those of this source'),
  live: flag.describe('Matches assets as they were last approved, in place of their newest state'),
  stage: shortText(50).optional().describe('Assets that wait at this stage of approval'),
  waitsForMe: flag.describe(
    "Assets that wait at one of the caller's stages, and lack the caller's approval",
  ),
  samePictureAs: shortText(200)
    .optional()
    .describe("An asset's id. Finds its duplicates and near-duplicates"),
  expiresBy: shortText(100)
    .optional()
    .describe('A date or a time. Finds what will expire between now and then'),
  externalId: shortText(500).optional().describe("The sender's own id, or a record's key"),
  failedStep: shortText(64).optional().describe("A step's name, or any"),
  cause: shortText(300)
    .optional()
    .describe('As /api/failures gives it, or any part of that. For approvers'),
  deleted: flag.describe('Deleted assets, in place of the others'),
});
export type Filter = z.output<typeof filterSchema> & {
  /** Leaves out the caller's uploads, which they may not approve. */
  exceptOwn?: boolean;
  withDeleted?: boolean;
  exceptRetired?: boolean;
  /** Examples and counter-examples of any term. */
  isTaught?: boolean;
};

interface FilterSettings {
  timeZone: string;
  access: { selfApproval: boolean };
  keepPosition: boolean;
}

/** Completes a filter as searches expect it. Its date is then in ISO 8601 and UTC, and includes its whole day. */
export function readFilter<Asked extends Filter>(
  asked: Asked,
  { timeZone, access, keepPosition }: FilterSettings,
  caller: Caller,
): Asked {
  // A cause names servers and their folders, which a few searches would spell out.
  if (asked.cause && !hasRole(caller, 'approver'))
    throw new Refusal('forbidden', 'Only approvers can search by cause. Use failedStep.');
  const exceptOwn =
    (asked.waitsForMe ?? asked.spotCheck) && caller.role !== 'admin' && !access.selfApproval;
  // A few ranges would tell the position of someone else's picture to a caller who is not shown it.
  const mine = !keepPosition && !hasRole(caller, 'approver') && asksForPosition(asked);
  const filter = { ...asked, ...(exceptOwn && { exceptOwn }), ...(mine && { mine }) };
  if (filter.expiresBy === undefined) return filter;
  const read = readDate(filter.expiresBy, { timeZone });
  if ('problem' in read) throw new Refusal('invalid', `expiresBy: ${read.problem}.`);
  const start = DateTime.fromJSDate(read.date, { zone: timeZone });
  return {
    ...filter,
    expiresBy: (read.hasTime ? start : start.endOf('day')).toJSDate().toISOString(),
  };
}

function asksForPosition({ meta = [] }: Filter): boolean {
  return [meta].flat().some((text) => isCoordinate(text.slice(0, text.indexOf(':'))));
}

/** What the index must hold for an asset to match the filter's facets and ranges. */
export function tokensAsked({
  folder,
  term,
  type,
  color,
  year,
  failedCheck,
  meta = [],
}: Filter): TokenGroups {
  const plain = {
    folder: [folder ?? []]
      .flat()
      .map(folderPath)
      .filter((each) => each !== '/'),
    term: [term ?? []].flat(),
    type: [type ?? []].flat().map((each) => each.replace(/\/\*$/, '')),
    color: [color ?? []].flat(),
    year: [year ?? []].flat(),
    failedCheck: [failedCheck ?? []].flat(),
  };
  return [
    ...Object.entries(plain).flatMap(([key, values]) =>
      values.map((value) => [facetToken({ key, value } as Facet)]),
    ),
    // A field's name and its value may both contain colons, so every possible split is tried.
    ...[meta].flat().map((text) =>
      [...text.matchAll(/:/g)].flatMap(({ index }) => {
        const [field, value] = [text.slice(0, index), text.slice(index + 1)];
        return [facetToken({ key: 'meta', field, value }), ...rangeTokens(field, value)];
      }),
    ),
  ];
}
