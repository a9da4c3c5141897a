import { z } from 'zod';
import { hasRole } from '../../assets/access/caller.ts';
import { readFilter } from '../../assets/search/filter.ts';
import { requireComplete, roleToStart } from '../../operations/jobs/actions.ts';
import { giveHeadStart } from '../../operations/jobs/head-start.ts';
import { jobRequestSchema } from '../../operations/jobs/job-request.ts';
import {
  cancelJob,
  createJob,
  describeJob,
  jobSchema,
  latestJobs,
  previewJob,
  requireOwnJob,
} from '../../operations/jobs/jobs.ts';
import { messageOf, Refusal } from '../../platform/errors.ts';
import type { Routes } from '../app.ts';
import { routeOf } from '../authenticate.ts';
import { idParams, listOf } from '../replies.ts';

export const jobRoutes: Routes = (app, context) => {
  const { catalog } = context;
  const config = { allow: 'contributor' } as const;

  app.post(
    '/jobs',
    {
      config,
      // Room for 5,000 assets under `seen`, each with a comment.
      bodyLimit: 4 * 2 ** 20,
      schema: {
        summary: 'Act on every asset that a filter finds',
        body: jobRequestSchema.extend({ dryRun: z.boolean().default(false) }),
        response: { 202: jobSchema },
      },
    },
    async ({ body: { dryRun, ...asked }, caller, headers, log }, reply) => {
      const role = roleToStart(asked);
      if (!hasRole(caller, role))
        throw new Refusal('forbidden', `A job to ${asked.action} needs the role ${role}.`);
      const request = {
        ...asked,
        route: routeOf(headers),
        filter: readFilter(asked.filter, context.config, caller),
      };
      requireComplete(context, request, { dryRun });
      const job = await (dryRun
        ? previewJob(catalog, request, caller)
        : createJob(catalog, request, caller.name));
      reply.status(202);
      if (!job.id || !request.seen) return job;
      // The job has been accepted, so an error from here on is for its workflow to retry and report.
      return giveHeadStart(context, job.id).catch((error: unknown) => {
        log.warn(`Job ${job.id} is left to its workflow: ${messageOf(error)}`);
        return job;
      });
    },
  );

  app.get(
    '/jobs/:id',
    {
      config,
      schema: { summary: "A job's progress", params: idParams, response: { 200: jobSchema } },
    },
    async ({ params, caller }) => describeJob(await requireOwnJob(catalog.db, caller, params.id)),
  );

  app.get(
    '/jobs',
    {
      config,
      schema: {
        summary:
          'The latest 20 jobs, and earlier ones that still run. Only an admin sees those of others',
        response: listOf(jobSchema),
      },
    },
    async ({ caller }) => ({ items: await latestJobs(catalog.db, caller, 20) }),
  );

  app.post(
    '/jobs/:id/cancel',
    { config, schema: { summary: 'Stop a job', params: idParams, response: { 202: jobSchema } } },
    async ({ params, caller }, reply) => {
      const { id } = await requireOwnJob(catalog.db, caller, params.id);
      return reply.status(202).send(await cancelJob(catalog, id));
    },
  );
};
