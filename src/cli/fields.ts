import { InvalidArgumentError } from 'commander';

export type Fields = Map<string, string | string[]>;

/** Collects `--meta key=value`. A key that is given again makes a list. */
export function addField(pair: string, fields: Fields = new Map()): Fields {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError('Write key=value.');
  const earlier = fields.get(key);
  return fields.set(key, earlier === undefined ? value : [earlier, value].flat());
}
