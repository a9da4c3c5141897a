import { z } from 'zod';
import { MEASURES } from '../checks/config.ts';
import {
  ASSET_STATUSES,
  DECISION_ROUTES,
  STATUSES,
  STEP_STATES,
} from '../../storage/catalog/tables.ts';
import { ACTION_NAMES } from '../life-cycle/actions.ts';
import { AVAILABILITIES } from '../release/availability.ts';

const metadata = z.record(z.string(), z.unknown());

/** An asset as callers see it: its newest version. */
export const assetSchema = z
  .object({
    id: z.string(),
    version: z.int(),
    revision: z.int().describe('Changes with the file, the metadata, the tags or a move'),
    externalId: z.string().nullable(),
    feed: z.string().nullable(),
    batchId: z.string(),
    workflowId: z.string().describe('Of the newest run'),
    workflowUrl: z
      .string()
      .nullable()
      .describe(
        'In the Temporal Web UI: that of `incoming` while it runs or has failed. For admins only',
      ),
    name: z.string(),
    path: z.string().nullable().describe('Null until the move step has run'),
    status: z.enum(ASSET_STATUSES),
    availability: z.enum(AVAILABILITIES).describe('Of what is live. Only a public asset leaves'),
    progress: z
      .enum(STATUSES)
      .exclude(['approved'])
      .optional()
      .describe('Of a file or an edit that is not live, unless the asset is held or retired'),
    error: z.string().nullable(),
    warnings: z.array(z.string()),
    duplicateOf: z.string().nullable().describe('The first asset that had the same bytes'),
    nearDuplicateOf: z
      .string()
      .nullable()
      .describe('The earliest asset with the same picture in other bytes'),
    type: z.string().nullable(),
    bytes: z.int().nullable(),
    sha256: z
      .string()
      .nullable()
      .describe(
        'Of the file that the caller gets. For a viewer, it and `bytes` are null if the file is withheld, or is large and has not left yet',
      ),
    width: z.int().nullable().describe('As displayed, after rotation'),
    height: z.int().nullable(),
    metadata,
    tags: z.array(
      z.object({
        label: z.string(),
        confidence: z.number(),
        source: z.string(),
        from: z
          .enum(['name', 'examples'])
          .optional()
          .describe("Whether a local model went by the term's name, or by examples"),
      }),
    ),
    quality: z
      .record(z.enum(MEASURES), z.number().nullable())
      .describe('Each from 0 to 1, with 0.5 as the advised threshold. Null if it was not measured'),
    failedChecks: z.array(z.object({ name: z.string(), reason: z.string() })),
    taggedBy: z.string().nullable().describe('The model that produced the tags'),
    terms: z.array(z.string()),
    unmappedTags: z.array(z.string()),
    galleries: z.array(z.string()).describe('The keys of those that it is in while it is public'),
    renditions: z.array(
      z.object({
        name: z.string(),
        type: z.string(),
        width: z.int(),
        height: z.int(),
        bytes: z.int(),
      }),
    ),
    steps: z.array(
      z.object({
        name: z.string().describe('A built-in step, such as move or publish, or a custom one'),
        state: z.enum(STEP_STATES),
        attempts: z.int().describe('In all runs'),
        retries: z.int().describe('In the latest run'),
        error: z.string().nullable().describe('Of the last attempt, also while retries go on'),
        startedAt: z.string().nullable(),
        finishedAt: z.string().nullable(),
      }),
    ),
    review: z.int().describe('Changes when the version needs looking at again'),
    approvalsNeeded: z.int().nullable().describe('Null until the approve step has run'),
    stage: z.string().nullable().describe('The stage of approval that it waits at'),
    stages: z
      .array(
        z.object({
          name: z.string(),
          group: z.string().nullable(),
          approvers: z.int(),
          approvedBy: z.array(z.string()),
        }),
      )
      .describe('Those of the current review, in order'),
    signalNeedsProof: z.boolean().optional().describe('Set while it waits for review'),
    withdrawal: z
      .object({
        by: z.string(),
        comment: z.string().nullable(),
        at: z.string(),
        isOfCopy: z.boolean().describe('Another asset with the same file was withdrawn'),
      })
      .nullable()
      .describe('Set from a withdrawal until it is approved again'),
    holds: z
      .array(
        z.object({
          reason: z.string(),
          by: z.string(),
          groups: z.array(z.string()),
          at: z.string(),
        }),
      )
      .describe('Shown to approvers only'),
    decisions: z.array(
      z.object({
        decision: z.enum(['approve', 'reject']),
        approver: z.string(),
        verified: z.boolean().describe('False for a name in a signal sent straight to Temporal'),
        route: z.enum(DECISION_ROUTES),
        comment: z.string().nullable(),
        decidedAt: z.string(),
      }),
    ),
    live: z
      .object({
        version: z.int(),
        revision: z.int(),
        path: z.string(),
        embargoUntil: z.string().nullable(),
        isReleased: z.boolean().describe('False under embargo or a hold, or once expired'),
      })
      .nullable()
      .describe('What was last approved, which stands while a change waits for review'),
    proposal: z
      .object({ by: z.string(), isRejected: z.boolean(), reason: z.string().nullable() })
      .nullable()
      .describe(
        'Set while the newest revision is not live: whose change it is, and why it was rejected',
      ),
    incoming: z
      .object({ status: z.enum(STATUSES), error: z.string().nullable(), workflowId: z.string() })
      .nullable()
      .describe('A newer URL that has not been fetched yet, and may or may not hold new bytes'),
    uploadedBy: z.string().nullable(),
    actions: z.array(z.enum(ACTION_NAMES)).describe('What the caller may do to it now'),
    editNeedsReview: z.boolean().describe("Whether the caller's edit would have to be approved"),
    editVoids: z
      .array(z.string())
      .describe("The people whose approvals the caller's edit would void"),
    may: z
      .record(
        z.enum([
          'edit',
          'decide',
          'approve',
          'reject',
          'resubmit',
          'retry',
          'liftHold',
          'share',
          'operate',
        ]),
        z.boolean(),
      )
      .describe('A shorter form of `actions`'),
    match: z
      .object({
        similarity: z.number().describe('Comparable within one search only'),
        isWeak: z.boolean().describe('Perhaps no more than the least bad of what there is'),
      })
      .optional()
      .describe('In a search by looksLike or similarTo'),
    createdAt: z.string(),
    updatedAt: z.string(),
    deletedAt: z.string().nullable(),
  })
  .meta({ id: 'Asset' });

export type AssetView = z.output<typeof assetSchema>;

export const assetPageSchema = z.object({
  items: z.array(assetSchema),
  total: z.int(),
  isCapped: z.boolean().describe('There are more than `total`: counting stopped at `countTo`'),
  next: z.string().nullable().describe('The cursor of the next page'),
  notice: z
    .string()
    .optional()
    .meta({ deprecated: true, description: 'Never set: no match is missed' }),
});
export type AssetPage = z.output<typeof assetPageSchema>;
