import { z } from 'zod';
import { LONGEST_COMMENT } from '../../../workflows/contract.ts';
import { expectedVersionFields } from '../../assets/access/change-asset.ts';
import { decide } from '../../assets/approval/decide.ts';
import { decisionSchema } from '../../assets/approval/decision-schema.ts';
import { proofSchema, issueProof } from '../../assets/approval/proofs.ts';
import { reopenRejection, resubmit, withdrawApproval } from '../../assets/approval/undo.ts';
import { editMetadata, editSchema } from '../../assets/changes/edit.ts';
import { placeHold, liftHolds } from '../../assets/holds/place-and-lift.ts';
import { assetSchema } from '../../assets/views/asset-schema.ts';
import { describeById } from '../../assets/views/describe-assets.ts';
import { act, stepsToRedo } from '../../operations/jobs/actions.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Routes } from '../app.ts';
import { actingAs } from '../authenticate.ts';
import { idParams } from '../replies.ts';

const ACTIONS = [
  ['POST', '/assets/:id/cancel', 'cancel', 'Stop processing, or stop waiting for approval'],
  ['DELETE', '/assets/:id', 'delete', 'Delete, reversibly'],
  ['POST', '/assets/:id/restore', 'restore', 'Undo a deletion'],
] as const;

const UNDOINGS = [
  ['withdraw', 'approver', withdrawApproval, 'Withdraw an approval, which unpublishes the asset'],
  ['reopen', 'approver', reopenRejection, 'Have a rejected asset wait for approval again'],
  ['resubmit', 'contributor', resubmit, 'Send a rejected asset back to review'],
] as const;

function routeOf(headers: { 'user-agent'?: string }): 'cli' | 'api' {
  return headers['user-agent']?.startsWith('millrace/') ? 'cli' : 'api';
}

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
      await decide(catalog.as(caller), config, id, {
        ...body,
        comment: body.comment ?? null,
        approver: caller.name,
        route: routeOf(headers),
      });
      return reply.status(202).send(await describeById(context, id, caller));
    },
  );

  app.post(
    '/assets/:id/proof',
    {
      config: { allow: 'approver' },
      schema: {
        summary:
          'Get a proof that lets one signal in Temporal stand for you, in the current review',
        params: idParams,
        body: z.strictObject(expectedVersionFields).nullish(),
        response: { 201: proofSchema },
      },
    },
    async ({ params: { id }, body, caller }, reply) =>
      reply.status(201).send(await issueProof(catalog, caller, id, body ?? {})),
  );

  for (const [name, allow, undo, summary] of UNDOINGS) {
    app.post(
      `/assets/:id/${name}`,
      {
        config: { allow },
        schema: { ...common, summary, body: decisionSchema.pick({ comment: true }).nullish() },
      },
      async ({ params: { id }, body, caller, headers }, reply) => {
        const by = {
          approver: caller.name,
          route: routeOf(headers),
          comment: body?.comment ?? null,
        };
        await undo(catalog.as(caller), id, by);
        return reply.status(202).send(await describeById(context, id, caller));
      },
    );
  }

  app.post(
    '/assets/:id/hold',
    {
      config: { allow: 'approver' },
      schema: {
        ...common,
        summary: 'Put an asset on hold, with every asset that has the same bytes',
        body: z.object({
          reason: z.string().trim().min(1, 'expected a reason').max(LONGEST_COMMENT),
        }),
      },
    },
    async ({ params: { id }, body, caller }, reply) => {
      await placeHold(catalog, caller, id, body.reason);
      return reply.status(202).send(await describeById(context, id, caller));
    },
  );

  app.delete(
    '/assets/:id/hold',
    {
      config: { allow: 'approver' },
      schema: {
        ...common,
        summary: 'Lift its holds',
        querystring: decisionSchema.pick({ comment: true }),
      },
    },
    async ({ params: { id }, query, caller }, reply) => {
      await liftHolds(catalog, caller, id, query.comment ?? null);
      return reply.status(202).send(await describeById(context, id, caller));
    },
  );

  app.patch(
    '/assets/:id/metadata',
    {
      config: { allow: 'contributor' },
      schema: { ...common, summary: 'Edit metadata', body: editSchema },
    },
    async ({ params: { id }, body, caller }, reply) => {
      await editMetadata(actingAs(context, caller), id, body);
      return reply.status(202).send(await describeById(context, id, caller));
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
    async ({ params: { id }, body, caller }, reply) => {
      await act(actingAs(context, caller), id, { action: 'reprocess', steps: body?.steps });
      return reply.status(202).send(await describeById(context, id, caller));
    },
  );

  app.post(
    '/assets/:id/purge',
    { schema: { summary: 'Destroy a deleted asset, for good', params: idParams } },
    async ({ params: { id }, caller }, reply) => {
      await act(actingAs(context, caller), id, { action: 'purge' });
      await context.blobs.collectAbandoned();
      return reply.status(204).send();
    },
  );

  app.post(
    '/assets/:id/retry',
    {
      config: { allow: 'contributor' },
      schema: { ...common, summary: 'Resume at the step that failed' },
    },
    async ({ params: { id }, caller }, reply) => {
      if (caller.role !== 'admin') {
        const { may, status } = await describeById(context, id, caller);
        if (!may.retry || status === 'cancelled')
          throw new Refusal(
            'forbidden',
            "Only an admin can retry a cancelled asset, or someone else's.",
          );
      }
      await act(actingAs(context, caller), id, { action: 'retry' });
      return reply.status(202).send(await describeById(context, id, caller));
    },
  );

  for (const [method, url, action, summary] of ACTIONS) {
    app.route({
      method,
      url,
      schema: { ...common, summary },
      async handler({ params: { id }, caller }, reply) {
        await act(actingAs(context, caller), id, { action });
        return reply.status(202).send(await describeById(context, id, caller));
      },
    });
  }
};
