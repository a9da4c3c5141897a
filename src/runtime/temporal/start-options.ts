import type { Workflow, WorkflowStartOptions } from '@temporalio/client';
import {
  searchAttributes,
  type StepInput,
  type Run,
  type IngestInput,
  type PublishRun,
  type CustomStepInput,
  type StepName,
} from '../../../workflows/contract.ts';
import type { ingestAsset, publishAsset } from '../../../workflows/index.ts';
import { withdrawalOf } from '../../assets/approval/doubts.ts';
import { statesOf } from '../../assets/life-cycle/load.ts';
import { findAsset, isFinished } from '../../assets/records/records.ts';
import { endOf } from '../../assets/records/run.ts';
import { recordAt } from '../../assets/records/state.ts';
import { findSnapshot } from '../../assets/release/released.ts';
import {
  isBuiltIn,
  inStepOrder,
  waitsForApproval,
  builtInBefore,
} from '../../assets/steps/custom-steps.ts';
import { taskQueueOf, QUEUE_OF_STEP } from '../../assets/steps/step-options.ts';
import { workflowsUrl } from '../../platform/temporal/addresses.ts';
import type { Step, Version } from '../../storage/catalog/tables.ts';
import type { Config } from '../config/schema.ts';
import type { Services } from '../services.ts';

// What an asset's workflows are started with: their input, and what the Web UI shows of them.

type Options<Type extends Workflow> = Pick<
  WorkflowStartOptions,
  'staticSummary' | 'staticDetails' | 'typedSearchAttributes'
> & { args: Parameters<Type> };

/** Returns undefined if the run has ended in the meantime. */
export async function ingestOptions(
  services: Services,
  run: Run,
): Promise<Options<typeof ingestAsset> | undefined> {
  const {
    catalog: { db },
    config,
  } = services;
  const asset = await findAsset(db, run.assetId);
  const [state] = asset ? await statesOf(db, [asset]) : [];
  const record = state && recordAt(state, run.arrival);
  if (!asset || !state || !record || endOf(run, record)) return undefined;

  const { version, steps } = record;
  // `approve` is there even if a decision has settled it meanwhile, since it also closes the run.
  const remaining = steps.filter((step) => !isFinished(step) || step.name === 'approve');
  const customSteps = customStepInputs(config, version, remaining);
  const input: IngestInput = {
    run,
    steps: {},
    heartbeatMs: config.heartbeatTimeout,
    ...(customSteps.length > 0 && { customSteps }),
  };
  for (const { name } of remaining)
    if (isBuiltIn(name)) input.steps[name] = stepInput(config, version, name);
  if (input.steps.move)
    input.optionalSteps = { transcode: stepInput(config, version, 'transcode') };
  const withdrawal = withdrawalOf(state);
  const details = [
    ...(withdrawal
      ? [
          `**It was withdrawn** by ${asCode(`${withdrawal.by}: ${withdrawal.comment ?? 'no reason was given'}`, 500)}`,
        ]
      : []),
    linkTo(services, 'publishAsset', asset.id, "This asset's publishing"),
    `For its path, tags and warnings: \`millrace status ${asset.id}\``,
  ];
  return {
    args: [input],
    staticSummary: asCode(version.name),
    staticDetails: details.join('\n\n'),
    typedSearchAttributes: [
      { key: searchAttributes.id, value: asset.id },
      { key: searchAttributes.name, value: asKeyword(version.name) },
      { key: searchAttributes.batch, value: version.batchId },
      { key: searchAttributes.status, value: asset.status },
    ],
  };
}

function stepInput(config: Config, version: Version, name: StepName): StepInput {
  const { timeout: timeoutMs, priority, retries } = config.steps[name];
  const priorityKey = version.priority + { high: -1, normal: 0, low: 1 }[priority];
  return {
    taskQueue: taskQueueOf(config, QUEUE_OF_STEP[name]),
    timeoutMs,
    priorityKey,
    attempts: retries + 1,
  };
}

/**
 * Steps that follow the approval get a run of their own, before the `approve` step that ends it. A run
 * with other work leaves them out, so that they cannot keep a change from going live.
 */
function customStepInputs(config: Config, version: Version, remaining: Step[]): CustomStepInput[] {
  const { customSteps } = config;
  const isLateRun =
    version.status === 'approved' &&
    remaining.every(({ name }) => name === 'approve' || waitsForApproval(customSteps, name));
  return inStepOrder(customSteps, remaining).flatMap(({ name }): CustomStepInput | [] => {
    const step = customSteps.get(name);
    const isLate = waitsForApproval(customSteps, name);
    if (!step || (isLate && !isLateRun)) return [];
    return {
      name,
      after: isLate ? 'transcode' : (builtInBefore(customSteps, name) as StepName),
      taskQueue: taskQueueOf(config, `step-${name}`),
      // The step's renditions are downloaded in the same activity.
      timeoutMs: step.timeout + config.steps.fetch.timeout,
      priorityKey: version.priority,
      attempts: step.retries + 1,
    };
  });
}

export async function publishOptions(
  services: Services,
  run: PublishRun,
  isRemoval = false,
): Promise<Options<typeof publishAsset>> {
  const { catalog, config } = services;
  const taskQueue = `${taskQueueOf(config, isRemoval ? 'removing' : 'publishing')}-${run.target}`;
  const name = (await findSnapshot(catalog.db, run.assetId))?.name;
  return {
    args: [
      {
        run,
        taskQueue,
        timeoutMs: config.steps.publish.timeout,
        heartbeatMs: config.heartbeatTimeout,
      },
    ],
    staticSummary: name && asCode(name),
    staticDetails: linkTo(
      services,
      'ingestAsset',
      run.assetId,
      "This asset's processing and approval",
    ),
    typedSearchAttributes: [
      { key: searchAttributes.id, value: run.assetId },
      ...(name ? [{ key: searchAttributes.name, value: asKeyword(name) }] : []),
    ],
  };
}

/** A link to the list of an asset's workflows of one type. */
function linkTo({ settings }: Services, type: string, assetId: string, text: string): string {
  const list =
    workflowsUrl(settings) ??
    `/namespaces/${encodeURIComponent(settings.TEMPORAL_NAMESPACE)}/workflows`;
  const query = `WorkflowType="${type}" AND ${searchAttributes.id.name}="${assetId}"`;
  return `[${text}](${list}?query=${encodeURIComponent(query)})`;
}

/** The Web UI renders Markdown, where a name stays text only inside a code span. */
function asCode(name: string, longest = 80): string {
  return `\`${[...name.replaceAll('`', "'").replace(/\s+/g, ' ')].slice(0, longest).join('')}\``;
}

/** Temporal's SQL visibility store holds 255 characters of a keyword. */
function asKeyword(name: string): string {
  return [...name].slice(0, 255).join('');
}
