import type { Json, Metadata } from '../../platform/metadata.ts';

/** The keys that lead to a value, from the top of the file. */
export type Keys = string[];

export const VARIABLE = /\$\{(\w+)\}/g;

/** Copies the configuration, with what `change` makes of each piece of text in it. */
export function mapTexts(config: Metadata, change: (text: string, keys: Keys) => string): Metadata {
  function visit(value: Json, keys: Keys): Json {
    if (typeof value === 'string') return change(value, keys);
    if (value === null || typeof value !== 'object') return value;
    if (Array.isArray(value)) return value.map((item, at) => visit(item, [...keys, String(at)]));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, visit(item, [...keys, key])]),
    );
  }
  return visit(config, []) as Metadata;
}

/** This comes after parsing, so that special characters in a secret are never read as YAML. */
export function fillVariables(
  config: Metadata,
  valueOf: (name: string, keys: Keys) => string,
): Metadata {
  return mapTexts(config, (text, keys) =>
    text.replace(VARIABLE, (_reference, name: string) => valueOf(name, keys)),
  );
}
