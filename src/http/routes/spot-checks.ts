import { z } from 'zod';
import { errorRateOf } from '../../assets/checks/error-rate.ts';
import { daysOf, OUTCOMES } from '../../assets/checks/outcomes.ts';
import {
  describeSource,
  describeSources,
  resumeSource,
  sourceSchema,
} from '../../assets/checks/spot-checks.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Routes } from '../app.ts';
import { listOf } from '../replies.ts';

const daySchema = z.object({
  day: z.string().describe('In UTC'),
  ...(Object.fromEntries(OUTCOMES.map((it) => [it, z.int()])) as Record<
    (typeof OUTCOMES)[number],
    z.ZodInt
  >),
  failedChecks: z.record(z.string(), z.int()).describe('How many files failed each check'),
  errorRate: sourceSchema.shape.errorRate.describe("The 95% interval of this day's spot checks"),
});
export type DayView = z.output<typeof daySchema>;

const sourceRecordSchema = sourceSchema.extend({ days: z.array(daySchema) });
export type SourceRecord = z.output<typeof sourceRecordSchema>;

export const spotCheckRoutes: Routes = (app, { catalog, config }) => {
  const approver = { allow: 'approver' } as const;
  const params = z.object({ source: z.string() });

  app.get(
    '/spot-checks',
    {
      config: approver,
      schema: {
        summary: 'The error rate of each feed or rule that has approved something',
        response: listOf(sourceSchema),
      },
    },
    // The totals are not kept by folder, so a caller with a limit gets none.
    async ({ caller }) => ({
      items: caller.folders ? [] : await describeSources(catalog.db, config),
    }),
  );

  app.get(
    '/spot-checks/:source',
    {
      config: approver,
      schema: {
        summary: "What has become of a feed's or a rule's files, day by day",
        params,
        response: { 200: sourceRecordSchema },
      },
    },
    async ({ params: { source }, caller }) => {
      const days = await daysOf(catalog.db, source);
      if (caller.folders || (days.length === 0 && !config.feeds.has(source)))
        throw new Refusal('not-found', `There is no feed or rule "${source}".`);
      return {
        ...(await describeSource(catalog.db, config, source)),
        days: days.map((day) => ({
          ...day,
          errorRate: errorRateOf(day.wrong, day.right + day.wrong),
        })),
      };
    },
  );

  app.post(
    '/spot-checks/:source/resume',
    {
      schema: {
        summary: 'Let rules approve its files again',
        params,
        response: { 200: sourceSchema },
      },
    },
    async ({ params: { source }, caller }) => {
      await catalog.as(caller).write((tx) => resumeSource(tx, source));
      return describeSource(catalog.db, config, source);
    },
  );
};
