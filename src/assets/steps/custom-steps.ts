import { z } from 'zod';
import { STEP_NAMES } from '../../../workflows/contract.ts';
import {
  duration,
  filePath,
  namedSections,
  period,
  size,
  webAddress,
  webhookSecret,
} from '../../platform/config-values.ts';
import { metadataSchema } from '../../platform/metadata-schema.ts';
import { conditionSchema } from '../../processing/rules/condition.ts';

const BUILT_IN: readonly string[] = [...STEP_NAMES, 'publish'];

/** Besides steps, these name a filter's `any`, and the sources of tags and metadata. */
const RESERVED = [...BUILT_IN, 'any', 'model', 'person', 'sidecar'];

/** The step after which each part of a condition is known. */
const KNOWN_AFTER = { type: 'move', folder: 'move', term: 'mapTaxonomy' } as const;

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `CustomStep` comes from it
function stepSchema(baseFolder: string) {
  return z
    .strictObject({
      after: z
        .string()
        .describe(
          'The built-in or custom step that this one follows. Steps that follow the same one ' +
            'run in the order written',
        ),
      when: conditionSchema
        .optional()
        .describe('The assets that the step is for. It is skipped for the others'),
      rerunOnEdit: z
        .boolean()
        .default(false)
        .describe(
          'Runs the step again when the metadata changes. Otherwise an edit reruns it only if ' +
            '`when` gives another answer',
        ),

      url: webAddress.optional().describe('The address of a service'),
      secret: webhookSecret
        .optional()
        .describe('The secret that signs requests to the service: `whsec_` followed by base64'),
      deadline: period.prefault('7d').describe("How long to wait for the service's callback"),
      urlsLast: period
        .prefault('1h')
        .describe('How long the URLs of the files work for the service'),

      module: filePath(baseFolder).optional().describe('The file of a module'),
      options: metadataSchema.default({}).describe('What is handed to the module as `options`'),
      memory: size.prefault('1GB').describe("How much the module's process may grow"),

      retries: z
        .int()
        .min(0)
        .default(5)
        .describe('How many times the step is retried after a failure of its own'),
      delay: duration
        .prefault('2s')
        .describe('The delay before the first retry. It doubles with each retry'),
      unreachableFor: duration.prefault('1h').describe('How long to keep trying during an outage'),
      timeout: duration
        .prefault('5m')
        .describe('How long the module may take to return, or the service to answer'),
      parallelism: z.int().min(1).default(4).describe('How many run at once in each worker'),
      perSecond: z.number().positive().optional().describe('The rate limit, across all workers'),
      queue: z
        .string()
        .regex(/^[\w-]{1,64}$/, 'expected letters, digits and dashes')
        .default('steps')
        .describe(
          'The name that `millrace worker --queues` selects the step by, to run it on other ' +
            'machines',
        ),
    })
    .refine(
      ({ url, module }) => Boolean(url) !== Boolean(module),
      'expected either `url` or `module`',
    )
    .refine(
      ({ url, secret }) => Boolean(url) === Boolean(secret),
      'expected a `secret` with a `url`, and only with one',
    );
}

export type CustomStep = z.output<ReturnType<typeof stepSchema>>;
export type CustomSteps = Map<string, CustomStep>;

export function customStepsSchema(baseFolder: string): z.ZodType<CustomSteps> {
  return namedSections(stepSchema(baseFolder)).superRefine(
    (steps, context) => {
      for (const [name, { when = {} }] of steps) {
        const report = (path: string[], message: string): void =>
          context.addIssue({ code: 'custom', path: [name, ...path], message });
        const base = builtInBefore(steps, name);
        if (RESERVED.includes(name) || !/^[a-z]/i.test(name) || name in Object.prototype) {
          report(
            [],
            `expected a name that starts with a letter, and is none of ${RESERVED.join(', ')}`,
          );
        } else if (!base) {
          report(
            ['after'],
            `expected one of ${BUILT_IN.join(', ')}, or a custom step that leads back to one`,
          );
        }
        for (const [key, step] of Object.entries(KNOWN_AFTER)) {
          if (base && key in when && BUILT_IN.indexOf(base) < BUILT_IN.indexOf(step))
            report(['when', key], `this is known only after ${step}`);
        }
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );
}

export function isBuiltIn(name: string): name is (typeof STEP_NAMES)[number] {
  return BUILT_IN.includes(name);
}

/** The built-in step that a custom step follows, directly or through other custom steps. */
export function builtInBefore(steps: CustomSteps, name: string): string | undefined {
  let before = steps.get(name)?.after;
  for (let hops = 0; before !== undefined && hops < steps.size; hops++) {
    if (BUILT_IN.includes(before)) return before;
    before = steps.get(before)?.after;
  }
  return undefined;
}

export function waitsForApproval(steps: CustomSteps, name: string): boolean {
  return ['approve', 'publish'].includes(builtInBefore(steps, name) ?? '');
}

/** Every step in the order that it runs. Steps that follow the same one keep their written order. */
export function stepOrder(steps: CustomSteps): string[] {
  const withFollowers = (name: string): string[] => [
    name,
    ...[...steps].flatMap(([other, { after }]) => (after === name ? withFollowers(other) : [])),
  ];
  return BUILT_IN.flatMap(withFollowers);
}

/** Sorts a version's steps. One that is no longer configured goes before `approve`. */
export function inStepOrder<Named extends { name: string }>(
  steps: CustomSteps,
  named: Named[],
): Named[] {
  const order = stepOrder(steps);
  const placeOf = ({ name }: Named): number =>
    order.includes(name) ? order.indexOf(name) : order.indexOf('approve') - 0.5;
  return named.toSorted((one, other) => placeOf(one) - placeOf(other));
}
