import { z } from 'zod';
import { SHORT_FORMS } from '../../platform/config-values.ts';
import { configSchema } from './schema.ts';

/** What an editor needs to complete and check `millrace.yaml`. It describes the file as it is written. */
export function configJsonSchema(): object {
  const schema = z.toJSONSchema(configSchema('.'), {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // Some defaults would be those of the machine that made the schema.
      delete jsonSchema.default;
      delete jsonSchema.defaultInWords;
      // Draft 7 has no way to write an empty tuple's items.
      if (Array.isArray(jsonSchema.items) && jsonSchema.items.length === 0) delete jsonSchema.items;
      // Tagging is `local` unless it says otherwise.
      if ((jsonSchema.properties?.type as { const?: string } | undefined)?.const === 'local')
        delete jsonSchema.required;
      // Any text may name an environment variable.
      if (jsonSchema.pattern) jsonSchema.pattern += '|\\$\\{';
      if (jsonSchema.type === 'string') delete jsonSchema.minLength;
      const shortForm = SHORT_FORMS.get(zodSchema._zod.def);
      if (!shortForm) return;
      const { description, ...longForm } = jsonSchema;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      if (description) jsonSchema.description = description;
      jsonSchema.anyOf = [
        longForm,
        shortForm === 'one item' ? (longForm.items as object) : { type: 'string' },
      ] as never;
    },
  });
  return { ...schema, title: 'millrace.yaml' };
}
