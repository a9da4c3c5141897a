import { z } from 'zod';
import { checkedFields } from '../../assets/metadata/known-fields.ts';
import { checkedRemovals } from '../../assets/metadata/list-edits.ts';
import { readFilter } from '../../assets/search/filter.ts';
import { requireKnownSteps } from '../../operations/jobs/actions.ts';
import {
  cancelJob,
  createJob,
  describeJob,
  findJob,
  jobRequestSchema,
  jobSchema,
  latestJobs,
  previewJob,
} from '../../operations/jobs/jobs.ts';
import { moveFolder } from '../../operations/jobs/move-folder.ts';
import { Refusal } from '../../platform/errors.ts';
import { shortText } from '../../platform/validation.ts';
import type { Routes } from '../app.ts';
import { idParams, listOf } from '../replies.ts';

export const jobRoutes: Routes = (app, { catalog, config }) => {
  app.post(
    '/jobs',
    {
      schema: {
        summary: 'Act on every asset that a filter finds',
        body: jobRequestSchema.extend({ dryRun: z.boolean().default(false) }),
        response: { 202: jobSchema },
      },
    },
    async ({ body: { dryRun, ...asked }, caller }, reply) => {
      const request = { ...asked, filter: readFilter(asked.filter, config, caller) };
      const { action, target, steps } = request;
      requireKnownSteps(config, steps);
      checkedFields(request.edit?.set ?? {}, config.hub.uploadForm, config.timeZone);
      checkedRemovals(request.edit?.remove ?? {}, config.hub.uploadForm);
      if (
        action === 'publish' &&
        !(target ? config.publish.has(target) : config.publish.size > 0)
      ) {
        throw new Refusal('not-found', 'The configuration has no such target under `publish`.');
      }
      const job = await (dryRun
        ? previewJob(catalog, request)
        : createJob(catalog, request, caller.name));
      return reply.status(202).send(job);
    },
  );

  app.post(
    '/folders/move',
    {
      schema: {
        summary: 'Move or rename a folder, as a job',
        body: z.strictObject({ from: shortText(1000), to: shortText(1000) }),
        response: { 202: jobSchema },
      },
    },
    async ({ body, caller }, reply) =>
      reply.status(202).send(await moveFolder(catalog, body, caller.name)),
  );

  app.get(
    '/jobs/:id',
    { schema: { summary: "A job's progress", params: idParams, response: { 200: jobSchema } } },
    async ({ params }) => describeJob(await findJob(catalog.db, params.id)),
  );

  app.get(
    '/jobs',
    { schema: { summary: 'The latest 20 jobs', response: listOf(jobSchema) } },
    async () => ({ items: await latestJobs(catalog.db, 20) }),
  );

  app.post(
    '/jobs/:id/cancel',
    { schema: { summary: 'Stop a job', params: idParams, response: { 202: jobSchema } } },
    async ({ params }, reply) => reply.status(202).send(await cancelJob(catalog, params.id)),
  );
};
