import { z } from 'zod';
import { noSuchAsset, requireVisible } from '../../assets/access/visibility.ts';
import { changeSchema, changesFromLive } from '../../assets/approval/changes.ts';
import { acceptDeliveries } from '../../assets/intake/intake.ts';
import { sourcesOf } from '../../assets/metadata/layers.ts';
import { newestRecord } from '../../assets/records/records.ts';
import { findSnapshot } from '../../assets/release/released.ts';
import { assetSchema } from '../../assets/views/asset-schema.ts';
import {
  auditPageSchema,
  auditQuerySchema,
  auditTrail,
  hasAuditTrail,
} from '../../assets/views/audit.ts';
import { describeById } from '../../assets/views/describe-assets.ts';
import { listVersions, fileOfVersion } from '../../assets/views/versions.ts';
import { STATUSES } from '../../storage/catalog/tables.ts';
import type { Routes } from '../app.ts';
import { actingAs } from '../authenticate.ts';
import { idParams, listOf, versionNumber } from '../replies.ts';

const versionSchema = z.object({
  version: z.int(),
  name: z.string(),
  type: z.string().nullable(),
  bytes: z.int().nullable(),
  status: z.enum(STATUSES),
  receivedAt: z.string(),
  receivedBy: z.string().nullable(),
  isLive: z.boolean(),
});
export type VersionView = z.output<typeof versionSchema>;

const sourcedSchema = z.object({ field: z.string(), value: z.unknown(), source: z.string() });

const metadataViewSchema = z.object({
  items: z.array(sourcedSchema),
  hidden: z
    .array(z.string())
    .describe('Fields that a person has removed. Reverting brings one back'),
  proposed: z
    .object({ isRejected: z.boolean(), changes: z.array(changeSchema) })
    .nullable()
    .describe("The caller's own edit that is not approved, if they see only the approved asset"),
});
export type MetadataView = z.output<typeof metadataViewSchema>;

export const assetHistoryRoutes: Routes = (app, context) => {
  const { db } = context.catalog;
  const config = { allow: 'viewer' } as const;

  app.get(
    '/assets/:id/metadata',
    {
      config,
      schema: {
        summary: 'Each value, with its source',
        params: idParams,
        response: { 200: metadataViewSchema },
      },
    },
    async ({ caller, params }) => {
      const { asset, only } = await requireVisible(db, caller, params.id);
      const newest = await newestRecord(db, asset);
      if (!only) {
        const hidden = Object.keys(asset.edits).filter((field) => asset.edits[field] === null);
        return { items: sourcesOf(newest), hidden, proposed: null };
      }
      return {
        hidden: [],
        proposed:
          asset.proposedBy === caller.name
            ? {
                isRejected: newest.version.status === 'rejected',
                changes: changesFromLive(only, newest).content,
              }
            : null,
        items: Object.entries(only.metadata).map(([field, value]) => ({
          field,
          value,
          source: 'approved',
        })),
      };
    },
  );

  app.get(
    '/assets/:id/audit',
    {
      config,
      schema: {
        summary: 'Who or what changed it, and when',
        params: idParams,
        querystring: auditQuerySchema,
        response: { 200: auditPageSchema },
      },
    },
    async ({ caller, params: { id }, query }) => {
      // An admin can read the trail of an asset that is gone.
      if (caller.role !== 'admin' && (await requireVisible(db, caller, id)).only)
        return { items: [], next: null };
      if (!(await hasAuditTrail(db, id))) throw noSuchAsset(id);
      return auditTrail(db, id, query, caller);
    },
  );

  app.get(
    '/assets/:id/changes',
    {
      config: { allow: 'approver' },
      schema: {
        summary: 'How the newest version differs from what is live',
        params: idParams,
        response: listOf(changeSchema),
      },
    },
    async ({ caller, params: { id } }) => {
      const { asset } = await requireVisible(db, caller, id);
      const { content, filing } = changesFromLive(
        await findSnapshot(db, id),
        await newestRecord(db, asset),
      );
      return { items: [...filing, ...content] };
    },
  );

  app.get(
    '/assets/:id/versions',
    {
      config,
      schema: {
        summary: 'Its versions, newest first',
        params: idParams,
        response: listOf(versionSchema),
      },
    },
    async ({ caller, params: { id } }) => {
      const items = await listVersions(db, caller, id);
      return { items: items[0]?.isSnapshot ? await context.publicFiles.asTheyLeave(items) : items };
    },
  );

  app.post(
    '/assets/:id/versions/:version/restore',
    {
      config: { allow: 'contributor' },
      schema: {
        summary: "Make an earlier version's bytes the newest version, to be reviewed as any other",
        params: idParams.extend({
          version: versionNumber,
        }),
        response: { 202: assetSchema },
      },
    },
    async ({ caller, params: { id, version } }, reply) => {
      const { name, ...blob } = await fileOfVersion(db, caller, id, version);
      await acceptDeliveries(actingAs(context, caller), {
        deliveries: [{ assetId: id, name, blob }],
        receivedBy: caller.name,
      });
      return reply.status(202).send(await describeById(context, id, caller));
    },
  );
};
