import { z } from 'zod';
import { LONGEST_COMMENT } from '../../../workflows/contract.ts';
import { decide } from '../../approval/decide.ts';
import { act, stepsToRedo } from '../../assets/actions.ts';
import { assetSchema } from '../../assets/asset-schema.ts';
import { seenFields } from '../../assets/change-asset.ts';
import { describeById } from '../../assets/describe-assets.ts';
import { editMetadata, editSchema } from '../../assets/edit.ts';
import type { Routes } from '../app.ts';
import { idParams } from '../replies.ts';

const decisionSchema = z.object({
  decision: z.enum(['approve', 'reject']),
  comment: z.string().max(LONGEST_COMMENT).nullish(),
  ...seenFields,
});

const ACTIONS = [
  ['POST', '/assets/:id/retry', 'retry', 'Resume at the step that failed'],
  ['POST', '/assets/:id/cancel', 'cancel', 'Stop processing, or stop waiting for approval'],
  ['DELETE', '/assets/:id', 'delete', 'Delete, reversibly'],
  ['POST', '/assets/:id/restore', 'restore', 'Undo a deletion'],
] as const;

export const assetActionRoutes: Routes = (app, context) => {
  const { catalog, config } = context;
  const common = { params: idParams, response: { 202: assetSchema } };

  app.post(
    '/assets/:id/decision',
    {
      config: { allow: 'approver' },
      schema: { ...common, summary: 'Approve or reject', body: decisionSchema },
    },
    async ({ params: { id }, body, caller, headers }, reply) => {
      await decide(catalog, config.approval, id, {
        ...body,
        comment: body.comment ?? null,
        approver: caller.name,
        route: headers['user-agent']?.startsWith('millrace/') ? 'cli' : 'api',
      });
      return reply.status(202).send(await describeById(context, id));
    },
  );

  app.patch(
    '/assets/:id/metadata',
    {
      config: { allow: 'approver' },
      schema: { ...common, summary: 'Edit metadata', body: editSchema },
    },
    async ({ params: { id }, body }, reply) => {
      await editMetadata(context, id, body);
      return reply.status(202).send(await describeById(context, id));
    },
  );

  app.post(
    '/assets/:id/reprocess',
    {
      schema: {
        ...common,
        summary: 'Run steps again, keeping edits and approvals',
        body: z.strictObject({ steps: stepsToRedo }).nullish(),
      },
    },
    async ({ params: { id }, body }, reply) => {
      await act(context, id, { action: 'reprocess', steps: body?.steps });
      return reply.status(202).send(await describeById(context, id));
    },
  );

  app.post(
    '/assets/:id/purge',
    { schema: { summary: 'Destroy a deleted asset, for good', params: idParams } },
    async ({ params: { id } }, reply) => {
      await act(context, id, { action: 'purge' });
      await context.blobs.collectAbandoned();
      return reply.status(204).send();
    },
  );

  for (const [method, url, action, summary] of ACTIONS) {
    app.route({
      method,
      url,
      schema: { ...common, summary },
      async handler({ params: { id } }, reply) {
        await act(context, id, { action });
        return reply.status(202).send(await describeById(context, id));
      },
    });
  }
};
