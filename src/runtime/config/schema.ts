import { MODEL_MEASURES } from '../../assets/checks/config.ts';
import { matches } from '../../processing/rules/condition.ts';
import { z } from 'zod';
import { aemConfigSchema } from '../../aem/config.ts';
import { assetsSections } from '../../assets/services.ts';
import { operationsSections } from '../../operations/services.ts';
import { outletsSections } from '../../outlets/services.ts';
import { filePath } from '../../platform/config-values.ts';
import type { Taxonomy } from '../../processing/taxonomy/taxonomy.ts';
import { DEFAULT_RENDITIONS } from '../../processing/media/rendition-profile.ts';
import { sourcesSections } from '../../sources/services.ts';

/** Each subject owns its sections, defaults included. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `Config` comes from it
export function sectionsSchema(baseFolder: string) {
  return z.strictObject({
    ...assetsSections(baseFolder),
    taxonomy: filePath(baseFolder)
      .optional()
      .describe(
        'The file of your vocabulary. By default Millrace uses its starter taxonomy. See ' +
          'docs/taxonomy.md',
      ),
    taxonomyLanguage: z
      .string()
      .optional()
      .describe(
        "The language of a SKOS taxonomy's names, such as `de`. By default it is the one in " +
          'which the most concepts have a name, and English in a tie',
      ),
    ...outletsSections(baseFolder),
    ...sourcesSections(baseFolder),
    aem: aemConfigSchema.optional().describe('The AEM that Millrace runs beside. See docs/aem.md'),
    ...operationsSections(),
  });
}

/** The whole configuration file, with what one section needs of another. */
export function configSchema(baseFolder: string): z.ZodType<Sections> {
  return sectionsSchema(baseFolder).superRefine(
    ({ aem, publish, renditions, customSteps, checks, tagging, feeds }, context) => {
      for (const [name, { when, require }] of checks) {
        const report = (path: string[], message: string): void =>
          context.addIssue({ code: 'custom', path: ['checks', name, ...path], message });
        for (const measure of MODEL_MEASURES.filter((it) => require.quality?.[it]))
          if (tagging.type !== 'local')
            report(['require', 'quality', measure], 'needs the local tagging model');
        // A check for a feed that does not exist would silently never be made.
        for (const feed of when?.feed ?? [])
          if (
            ![...feeds.keys()].some((each) =>
              matches({ feed: [feed] }, { name: '', type: null, metadata: {}, feed: each }),
            )
          )
            report(['when', 'feed'], `there is no feed "${feed}"`);
      }

      const known = Object.keys({ ...DEFAULT_RENDITIONS, ...renditions, video: {} });
      for (const [name, target] of publish) {
        // A custom step may return a rendition of any name.
        const asked = target.type === 'aem' || customSteps.size > 0 ? [] : target.renditions;
        for (const unknown of asked.filter((each) => !known.includes(each))) {
          const message = `there is no rendition "${unknown}". Use ${known.join(', ')}, or add it under renditions`;
          context.addIssue({ code: 'custom', path: ['publish', name, 'renditions'], message });
        }
      }

      const names = [...publish].filter(([, { type }]) => type === 'aem').map(([name]) => name);
      for (const name of names.slice(aem ? 1 : 0)) {
        const message = aem
          ? 'only one target can be of type aem'
          : 'needs the section aem, with author and auth';
        context.addIssue({ code: 'custom', path: ['publish', name], message });
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );
}

export type Sections = z.output<ReturnType<typeof sectionsSchema>>;

/** The sections, with the taxonomy in place of the name of its file. */
export type Config = Omit<Sections, 'taxonomy'> & { taxonomy: Taxonomy };
