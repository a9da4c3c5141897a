import { z } from 'zod';
import { jobSchema } from '../../operations/jobs/jobs.ts';
import { moveFolder } from '../../operations/jobs/move-folder.ts';
import { shortText } from '../../platform/validation.ts';
import type { Routes } from '../app.ts';

export const folderRoutes: Routes = (app, context) => {
  app.post(
    '/folders/move',
    {
      config: { allow: 'approver' },
      schema: {
        summary: 'Move or rename a folder, as a job',
        body: z.strictObject({ from: shortText(1000), to: shortText(1000) }),
        response: { 202: jobSchema },
      },
    },
    async ({ body, caller }, reply) =>
      reply.status(202).send(await moveFolder(context, caller, body)),
  );
};
