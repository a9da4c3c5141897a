import { mightMatch } from '../../processing/rules/condition.ts';
import type { StepOutput } from '../../storage/catalog/tables.ts';
import { factsOf } from '../metadata/layers.ts';
import { stepOf, type VersionRecord } from '../records/records.ts';
import { isBuiltIn, type CustomSteps } from './custom-steps.ts';

/** Puts what a custom step returned in place of what it returned before. */
export function setOutput(
  { version }: VersionRecord,
  step: string,
  output?: Omit<StepOutput, 'step'>,
): void {
  const at = version.stepOutputs.findIndex((each) => each.step === step);
  if (at === -1 && !output) return;
  version.stepOutputs = version.stepOutputs.toSpliced(
    at === -1 ? version.stepOutputs.length : at,
    1,
    ...(output ? [{ step, ...output }] : []),
  );
}

export function rejectionsOf({ version }: Pick<VersionRecord, 'version'>): StepOutput[] {
  return version.stepOutputs.filter(({ reject }) => reject !== undefined);
}

/**
 * Whether a step's condition holds. Its own earlier output does not count. A step can reject, so a value
 * that a range cannot read must not get past it.
 */
export function appliesTo(
  steps: CustomSteps,
  name: string,
  { asset, version }: VersionRecord,
): boolean {
  const stepOutputs = version.stepOutputs.filter(({ step }) => step !== name);
  return (
    steps.has(name) &&
    mightMatch(steps.get(name)?.when, factsOf({ asset, version: { ...version, stepOutputs } }))
  );
}

/**
 * The custom steps to run again after a version's metadata has changed: those that ask for it, and
 * those whose condition has begun or ceased to hold.
 */
export function outdatedByEdit(steps: CustomSteps, record: VersionRecord): string[] {
  return [...steps].flatMap(([name, { rerunOnEdit }]) => {
    const state = stepOf(record, name)?.state;
    const applies = appliesTo(steps, name, record);
    return (applies ? state === 'skipped' || rerunOnEdit : state === 'done') ? name : [];
  });
}

export function removedSteps(steps: CustomSteps, record: VersionRecord): VersionRecord['steps'] {
  return record.steps.filter(({ name }) => !isBuiltIn(name) && !steps.has(name));
}

/** Their conditions may hold by now, or the rejection that they were skipped for may be gone. */
export function skippedCustomSteps({ steps }: VersionRecord): string[] {
  return steps
    .filter(({ name, state }) => !isBuiltIn(name) && state === 'skipped')
    .map(({ name }) => name);
}
