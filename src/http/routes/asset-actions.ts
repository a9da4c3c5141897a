import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Caller } from '../../assets/access/caller.ts';
import { requireVisible } from '../../assets/access/visibility.ts';
import { decisionSchema } from '../../assets/approval/decision-schema.ts';
import { folderPath } from '../../assets/filing/names.ts';
import { placeHold, liftHolds } from '../../assets/holds/holds.ts';
import { voteBy } from '../../assets/life-cycle/actions.ts';
import { changeAsset } from '../../assets/life-cycle/commit.ts';
import { editSchema } from '../../assets/life-cycle/edit-request.ts';
import type { AssetEvent } from '../../assets/life-cycle/transition.ts';
import { expectedVersionFields } from '../../assets/records/expected-version.ts';
import { proofSchema, issueProof } from '../../assets/signals/proofs.ts';
import { assetSchema, type AssetView } from '../../assets/views/asset-schema.ts';
import { describeById } from '../../assets/views/describe-assets.ts';
import { act, stepsToRedo, actWithin, actionSchema } from '../../operations/jobs/actions.ts';
import { shortText } from '../../platform/validation.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Routes } from '../app.ts';
import { actingAs, routeOf } from '../authenticate.ts';
import { idParams } from '../replies.ts';

const PLAIN_ACTIONS = [
  ['POST', '/assets/:id/retry', 'contributor', 'retry', 'Resume at the step that failed'],
  [
    'POST',
    '/assets/:id/cancel',
    'admin',
    'cancel',
    'Stop processing, or stop waiting for approval',
  ],
  ['DELETE', '/assets/:id', 'admin', 'delete', 'Delete, reversibly'],
  ['POST', '/assets/:id/restore', 'admin', 'restore', 'Undo a deletion'],
] as const;

const COMMENTED_ACTIONS = [
  ['withdraw', 'approver', 'Withdraw an approval, which unpublishes the asset'],
  ['reopen', 'approver', 'Have a rejected asset wait for approval again'],
  ['resubmit', 'contributor', 'Send a rejected asset back to review'],
] as const;

export const assetActionRoutes: Routes = (app, context) => {
  const common = { params: idParams, response: { 202: assetSchema } };
  const approver = { allow: 'approver' } as const;

  /** Changes an asset that the caller can see, and answers with what has become of it. */
  async function answer(
    { caller, params: { id } }: { caller: Caller; params: { id: string } },
    reply: FastifyReply,
    change: AssetEvent | ((tx: Tx) => Promise<unknown>),
  ): Promise<AssetView> {
    await context.catalog.as(caller).write(async (tx) => {
      if (caller.role !== 'admin') await requireVisible(tx.db, caller, id);
      await (typeof change === 'function' ? change(tx) : changeAsset(tx, context, id, change));
    });
    reply.status(202);
    return describeById(context, id, caller);
  }

  app.post(
    '/assets/:id/decision',
    { config: approver, schema: { ...common, summary: 'Approve or reject', body: decisionSchema } },
    (request, reply) => {
      const { decision, comment = null, ...seen } = request.body;
      const vote = {
        ...voteBy(request.caller, decision),
        comment,
        route: routeOf(request.headers),
      };
      return answer(request, reply, { type: 'decide', vote, seen });
    },
  );

  app.post(
    '/assets/:id/spot-check',
    {
      config: approver,
      schema: {
        ...common,
        summary: "Say whether a rule's approval was right. A wrong one is withdrawn",
        body: decisionSchema.pick({ comment: true }).extend({
          verdict: z.enum(['right', 'wrong']),
          version: z.int().min(1).optional().describe('Refused if another is live'),
        }),
      },
    },
    (request, reply) => {
      const { comment = null, ...asked } = request.body;
      return answer(request, reply, { type: 'spotCheck', comment, ...asked });
    },
  );

  app.post(
    '/assets/:id/proof',
    {
      config: approver,
      schema: {
        summary:
          'Get a proof that lets one signal in Temporal stand for you, in the current review',
        params: idParams,
        body: z.strictObject(expectedVersionFields).nullish(),
        response: { 201: proofSchema },
      },
    },
    async ({ params: { id }, body, caller }, reply) =>
      reply.status(201).send(await issueProof(context, caller, id, body ?? {})),
  );

  for (const [type, allow, summary] of COMMENTED_ACTIONS) {
    app.post(
      `/assets/:id/${type}`,
      {
        config: { allow },
        schema: { ...common, summary, body: decisionSchema.pick({ comment: true }).nullish() },
      },
      (request, reply) => answer(request, reply, { type, comment: request.body?.comment ?? null }),
    );
  }

  app.post(
    '/assets/:id/hold',
    {
      config: approver,
      schema: {
        ...common,
        summary: 'Put an asset on hold, with every asset that has the same bytes',
        body: z.object({ reason: actionSchema.shape.reason.unwrap() }),
      },
    },
    (request, reply) =>
      answer(request, reply, (tx) =>
        placeHold(tx, context, request.params.id, request.body.reason),
      ),
  );

  app.delete(
    '/assets/:id/hold',
    {
      config: approver,
      schema: {
        ...common,
        summary: 'Lift its holds',
        querystring: decisionSchema.pick({ comment: true }),
      },
    },
    (request, reply) =>
      answer(request, reply, (tx) =>
        liftHolds(tx, context, request.params.id, request.query.comment ?? null),
      ),
  );

  app.patch(
    '/assets/:id/metadata',
    {
      config: { allow: 'contributor' },
      schema: { ...common, summary: 'Edit metadata', body: editSchema },
    },
    (request, reply) => answer(request, reply, { type: 'edit', edit: request.body }),
  );

  app.post(
    '/assets/:id/move',
    {
      config: approver,
      schema: {
        ...common,
        summary: 'Move it to a folder, where it stays',
        body: z.strictObject({ folder: shortText(1000) }),
      },
    },
    (request, reply) =>
      answer(request, reply, { type: 'move', folder: folderPath(request.body.folder) }),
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
    (request, reply) => {
      const action = { action: 'reprocess', steps: request.body?.steps } as const;
      return answer(request, reply, (tx) => actWithin(tx, context, request.params.id, action));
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

  for (const [method, url, allow, action, summary] of PLAIN_ACTIONS) {
    app.route({
      method,
      url,
      config: { allow },
      schema: { ...common, summary },
      handler: (request, reply) =>
        answer(request, reply, (tx) => actWithin(tx, context, request.params.id, { action })),
    });
  }
};
