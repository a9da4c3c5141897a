import { z } from 'zod';
import { period, SHORT_FORMS, size } from '../../src/platform/config-values.ts';
import { environmentSchema } from '../../src/platform/settings.ts';
import { conditionSchema } from '../../src/processing/rules/condition.ts';
import { sectionsSchema } from '../../src/runtime/config/schema.ts';
import { code, prose, table } from './markdown.ts';

// This reads the zod schemas themselves. Their JSON Schema cannot tell a duration from other text,
// and has no defaults.

type Schema = z.core.$ZodType;

interface Setting {
  path: string;
  type: string;
  byDefault: string;
  meaning: string;
}

/** A schema, and those that it wraps, down to the one that reads what is written. */
function layersOf(schema: Schema): Schema[] {
  if (schema instanceof z.ZodPipe)
    return [schema, ...layersOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in)];
  const { innerType } = schema._zod.def as { innerType?: Schema };
  return [schema, ...(innerType ? layersOf(innerType) : [])];
}

function innermost(schema: Schema): Schema {
  return layersOf(schema).at(-1) ?? schema;
}

function isCondition(schema: Schema): boolean {
  return schema instanceof z.ZodObject && schema.shape.word === conditionSchema.shape.word;
}

function typeOf(schema: Schema): string {
  const layers = layersOf(schema);
  const inner = innermost(schema);
  // A described copy of a schema shares the original's definition.
  const is = ({ def }: z.ZodType): boolean => layers.some((it) => it._zod.def === def);
  if (is(period)) return 'duration';
  if (is(size)) return 'size';
  if (isCondition(inner)) return '[condition](#conditions)';
  if (layers.some((it) => it instanceof z.ZodCodec)) return 'boolean';
  if (inner instanceof z.ZodURL) return 'URL';
  if (inner instanceof z.ZodEnum) return inner.options.map(String).map(code).join(', ');
  if (inner instanceof z.ZodLiteral) return code(String(inner.value));
  if (inner instanceof z.ZodNumber) return inner.format === 'safeint' ? 'integer' : 'number';
  if (inner instanceof z.ZodArray) {
    const takesOne = layers.some((it) => SHORT_FORMS.get(it._zod.def) === 'one item');
    return `${takesOne ? 'one or a list' : 'list'}: ${typeOf(inner.element)}`;
  }
  if (inner instanceof z.ZodUnion) {
    const types = inner.options.filter((it) => !(it instanceof z.ZodTuple)).map(typeOf);
    return [...new Set(types)].join(' or ');
  }
  const { type } = inner._zod.def;
  return type === 'string' ? 'text' : type === 'boolean' ? type : 'mapping';
}

function defaultOf(schema: z.ZodType): string {
  const inWords = schema.meta()?.defaultInWords;
  if (typeof inWords === 'string') return inWords;
  const layers = layersOf(schema);
  const given = layers.find((it) => it instanceof z.ZodDefault || it instanceof z.ZodPrefault);
  if (!given) return schema.safeParse(undefined).success ? '' : 'required';
  const value: unknown = given.def.defaultValue;
  const text = typeof value === 'string' ? value : JSON.stringify(value).replaceAll(',', ', ');
  return ['', '{}', '[]'].includes(text) ? '' : code(text);
}

function settingsAt(path: string, schema: z.ZodType): Setting[] {
  if (!schema.description) throw new Error(`The setting ${path} needs a .describe().`);
  const own = { path, type: typeOf(schema), byDefault: defaultOf(schema) };
  return [{ ...own, meaning: prose(schema.description) }, ...settingsBelow(path, schema)];
}

function settingsBelow(path: string, schema: Schema): Setting[] {
  const inner = innermost(schema);
  if (inner instanceof z.ZodArray) return settingsBelow(`${path}[]`, inner.element);
  if (inner instanceof z.ZodRecord) return settingsBelow(`${path}.NAME`, inner.valueType);
  if (inner instanceof z.ZodUnion) return settingsOfKinds(path, inner.options);
  if (!(inner instanceof z.ZodObject)) return [];
  return Object.entries<z.ZodType>(inner.shape)
    .filter(([key]) => !(isCondition(inner) && key in conditionSchema.shape))
    .flatMap(([key, each]) => settingsAt(path ? `${path}.${key}` : key, each));
}

/** Lists a setting that several kinds of section share once, and says which `type`s have it. */
function settingsOfKinds(path: string, options: readonly Schema[]): Setting[] {
  const kinds = options.map((option) => settingsBelow(path, option));
  const isType = (it: Setting): boolean => it.path === `${path}.type`;
  const typesFirst = [...kinds.flat().filter(isType), ...kinds.flat()];
  const distinct = new Map(typesFirst.map((it) => [JSON.stringify(it), it]));
  return [...distinct].map(([key, setting]) => {
    const owners = kinds.filter((kind) => kind.some((it) => JSON.stringify(it) === key));
    if (owners.length === kinds.length) return setting;
    const types = owners.flatMap((kind) => kind.find(isType)?.type ?? []);
    if (types.length > 0 && !isType(setting))
      return { ...setting, meaning: `(${types.join(', ')}) ${setting.meaning}` };
    // This is one of several alternatives, so it is not required by itself.
    return { ...setting, byDefault: setting.byDefault.replace(/^required$/, '') };
  });
}

function tableOf(settings: Setting[]): string {
  return table(
    ['Setting', 'Type', 'Default', 'Meaning'],
    settings.map(({ path, type, byDefault, meaning }) => [code(path), type, byDefault, meaning]),
  );
}

export function settingsPage(): string[] {
  const keys = Object.entries<z.ZodType>(sectionsSchema('.').shape).map(([key, schema]) => ({
    key,
    settings: settingsAt(key, schema),
  }));
  const sections = keys.filter(({ settings }) => settings.length > 1);
  return [
    '# Settings',
    '[Configuration](../configuration.md) says how to write and change these. `NAME` stands for a name ' +
      'that you choose, and `[]` for an item of a list. A meaning that starts with brackets holds ' +
      'only for a section of that `type`.',
    '## Environment variables',
    tableOf(settingsBelow('', environmentSchema)),
    '## millrace.yaml',
    `The sections are ${sections.map(({ key }) => `[${code(key)}](#${key.toLowerCase()})`).join(', ')}. ` +
      'These settings stand alone:',
    tableOf(keys.flatMap(({ settings }) => (settings.length === 1 ? settings : []))),
    ...sections.flatMap(({ key, settings: [own, ...below] }) => [
      `### ${key}`,
      `${own?.meaning}.${own?.byDefault ? ` The default is ${own.byDefault}.` : ''}`,
      tableOf(below),
    ]),
    '## Conditions',
    '[Rules](../rules.md#conditions) explains patterns and ranges.',
    tableOf(Object.entries(conditionSchema.shape).flatMap(([key, it]) => settingsAt(key, it))),
  ];
}
