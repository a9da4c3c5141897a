export interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

interface Body {
  content?: Record<string, { schema?: Schema }>;
}

export interface Operation {
  summary?: string;
  description?: string;
  parameters?: { name: string; required?: boolean; description?: string; schema?: Schema }[];
  requestBody?: Body;
  responses?: Record<string, Body>;
}

export interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components?: { schemas?: Record<string, Schema> };
}

export function schemaOf(body?: Body): Schema | undefined {
  return Object.values(body?.content ?? {})[0]?.schema;
}

export function typeOf(schema: Schema): string {
  const choices = schema.anyOf ?? schema.allOf;
  if (schema.$ref) return schema.$ref.split('/').at(-1) ?? '';
  if (schema.enum) return schema.enum.map(String).join(' | ');
  if (choices) return choices.map(typeOf).join(' | ');
  return schema.items
    ? `list of ${typeOf(schema.items)}`
    : [schema.type ?? 'any'].flat().join(' | ');
}

/** The object that a schema describes, behind any reference, list or choice. */
export function objectIn(api: OpenApi, schema?: Schema): Schema | undefined {
  if (!schema || schema.properties) return schema;
  if (schema.$ref) return objectIn(api, api.components?.schemas?.[typeOf(schema)]);
  return objectIn(api, schema.items ?? (schema.anyOf ?? schema.allOf)?.[0]);
}
