import { Readable } from 'node:stream';
import { z } from 'zod';
import { jobSchema, previewJob, createJob } from '../../operations/jobs/jobs.ts';
import { csvLines } from '../../platform/csv/write-csv.ts';
import { shortText } from '../../platform/validation.ts';
import { describeImport, importSchema } from '../../sources/feeds/describe-import.ts';
import {
  commandImport,
  feedNamed,
  findImport,
  IMPORT_COMMANDS,
  importOptionsSchema,
  latestImports,
  requestImport,
} from '../../sources/feeds/imports.ts';
import { PROBLEM_COLUMNS, problemsOf } from '../../sources/feeds/report.ts';
import { requireUndoable } from '../../sources/feeds/undo.ts';
import type { Routes } from '../app.ts';
import { idParams } from '../replies.ts';

const importListSchema = z.object({ items: z.array(importSchema), feeds: z.array(z.string()) });
export type ImportList = z.output<typeof importListSchema>;

export const importRoutes: Routes = (app, { catalog, config }) => {
  const { db } = catalog;

  app.post(
    '/feeds/:name/imports',
    {
      schema: {
        summary: 'Run a feed',
        params: z.object({ name: shortText(200) }),
        body: importOptionsSchema.nullish(),
        response: { 202: importSchema },
      },
    },
    async ({ params: { name }, body, caller }, reply) => {
      feedNamed(config, name);
      const row = await requestImport(catalog, name, body ?? {}, caller.name);
      return reply.status(202).send(await describeImport(db, row));
    },
  );

  app.get(
    '/imports',
    {
      schema: {
        summary: 'The latest 20 imports, earlier ones that have not ended, and the feeds',
        response: { 200: importListSchema },
      },
    },
    async () => {
      const rows = await latestImports(db, 20);
      const items = await Promise.all(rows.map((row) => describeImport(db, row)));
      return { items, feeds: [...config.feeds.keys()] };
    },
  );

  app.get(
    '/imports/:id',
    { schema: { summary: 'An import', params: idParams, response: { 200: importSchema } } },
    async ({ params }) => describeImport(db, await findImport(db, params.id)),
  );

  app.get(
    '/imports/:id/report.csv',
    {
      schema: { summary: 'Records that were rejected, failed or not approved', params: idParams },
    },
    async ({ params }, reply) => {
      const row = await findImport(db, params.id);
      return reply
        .type('text/csv; charset=utf-8')
        .header('content-disposition', `attachment; filename="import-${row.id}.csv"`)
        .send(Readable.from(csvLines(PROBLEM_COLUMNS, problemsOf(db, row))));
    },
  );

  app.post(
    '/imports/:id/undo',
    {
      schema: {
        summary: 'Return every asset that an import changed to how it was, as a job',
        params: idParams,
        body: z.strictObject({ dryRun: z.boolean().optional() }).nullish(),
        response: { 202: jobSchema },
      },
    },
    async ({ params: { id: importId }, body, caller }, reply) => {
      await requireUndoable(db, importId);
      const request = { action: 'undo', importId } as const;
      const job = await (body?.dryRun
        ? previewJob(catalog, request)
        : createJob(catalog, request, caller.name));
      return reply.status(202).send(job);
    },
  );

  for (const command of IMPORT_COMMANDS) {
    app.post(
      `/imports/:id/${command}`,
      {
        schema: {
          summary: `${command} an import`,
          params: idParams,
          response: { 202: importSchema },
        },
      },
      async ({ params }, reply) => {
        const row = await commandImport(catalog, params.id, command);
        return reply.status(202).send(await describeImport(db, row));
      },
    );
  }
};
