import type { StepContext } from '../../src/assets/runs/attempt.ts';
import { builtInBefore, stepOrder, type CustomStep } from '../../src/assets/steps/custom-steps.ts';
import { findCall } from '../../src/assets/steps/step-calls.ts';
import { appliesTo, rejectionsOf } from '../../src/assets/steps/step-outputs.ts';
import { keepRenditions, setRenditions } from '../../src/assets/steps/step-renditions.ts';
import { assetSchema } from '../../src/assets/views/asset-schema.ts';
import { describeById } from '../../src/assets/views/describe-assets.ts';
import { isPublished } from '../../src/outlets/publishing/later-steps.ts';
import type { Reply } from '../../src/processing/steps/reply.ts';
import type { RunStatus, Waiting } from '../../workflows/contract.ts';
import type { StepWork } from '../plumbing/run-step.ts';
import type { WorkerServices } from '../plumbing/worker-services.ts';
import { askService } from './ask-service.ts';
import { runModule } from './run-module.ts';
import { stageRenditions, requireOwnNames } from './stage-renditions.ts';

const stepAssetSchema = assetSchema.omit({
  may: true,
  actions: true,
  editNeedsReview: true,
  editVoids: true,
  holds: true,
  workflowUrl: true,
});

export function customStep(name: string, step: CustomStep): StepWork<RunStatus | Waiting> {
  return async (services, context) => {
    const { customSteps } = services.config;
    const { record, commit } = context;
    const order = stepOrder(customSteps);
    const isRejected = rejectionsOf(record).some(
      (each) => customSteps.has(each.step) && order.indexOf(each.step) < order.indexOf(name),
    );
    if (isRejected || !appliesTo(customSteps, name, record)) {
      return commit(async (tx, current) => {
        await setRenditions(tx, current.version, name, []);
        return { skipped: 'for-good' };
      });
    }

    const asset = stepAssetSchema.parse(await describeById(services, record.asset.id));
    const publishing = asset.steps.find((each) => each.name === 'publish')?.state ?? 'skipped';
    if (
      builtInBefore(customSteps, name) === 'publish' &&
      !['done', 'skipped'].includes(publishing) &&
      // A service that is already at work goes on, also while a correction is being published.
      !(await findCall(services.catalog.db, record.version, name))
    ) {
      return commit(async ({ db }) => ({
        skipped: 'for-now',
        warnings: [`The step ${name} runs once the asset is published.`],
        runsAgain: await isPublished(db, asset.id),
      }));
    }
    const apply = (reply: Reply): Promise<RunStatus> => applyReply(services, context, name, reply);
    if (step.module) return runModule(services, context, { name, step, asset }, apply);
    const answer = await askService(services, context, { name, step, asset });
    return typeof answer === 'string' || 'waitMs' in answer ? answer : apply(answer);
  };
}

function applyReply(
  services: WorkerServices,
  context: StepContext,
  name: string,
  reply: Reply,
): Promise<RunStatus> {
  return services.blobs.staging(async (stage) => {
    const renditions = await stageRenditions(services, reply, stage, context.signal);
    return context.commit(async (tx, current) => {
      await requireOwnNames(tx, services.config.customSteps, current.version, name, renditions);
      await keepRenditions(tx, current.version, name, renditions);
      // A null would erase what the file or its sender says, and only a person may do that.
      const fields = Object.entries(reply.metadata ?? {}).filter(([, value]) => value !== null);
      const output = {
        metadata: Object.fromEntries(fields),
        tags: reply.tags ?? [],
        reject: reply.reject ?? undefined,
      };
      return { output, warnings: reply.warnings ?? [] };
    });
  });
}
