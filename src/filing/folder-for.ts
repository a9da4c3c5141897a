import type { Config } from '../config/schema.ts';
import type { Facts } from '../rules/condition.ts';
import { chooseFolder } from './filing-rules.ts';
import { folderPath } from './names.ts';

/** A feed's own template comes before the filing rules, and a mirrored tree goes below it. */
export function folderFor(
  config: Config,
  space: string,
  mirrored: string | null,
  facts: Facts,
): string {
  const template = config.feeds.get(space)?.folder;
  const own = template === undefined ? [] : [{ folder: template }];
  if (mirrored === null) return chooseFolder([...own, ...config.filing], facts);
  return folderPath(`${own.length > 0 ? chooseFolder(own, facts) : ''}/${mirrored}`);
}
