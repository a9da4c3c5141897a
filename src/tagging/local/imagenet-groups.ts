import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { installedFile } from '../../installation.ts';

/**
 * ImageNet knows 118 breeds but not "dog". For a model with its 1,000 classes, gives everyday words
 * and the classes that each covers; for any other model, nothing.
 */
export async function imagenetGroups(
  id2label: Record<string, string>,
): Promise<Map<string, Set<number>>> {
  const isImagenet = id2label[0]?.startsWith('tench') && id2label[999]?.startsWith('toilet');
  if (!isImagenet) return new Map();
  const text = await readFile(installedFile('data/imagenet-groups.yaml'), 'utf8');
  const groups = parse(text, { schema: 'failsafe' }) as Record<string, string[]>;
  return new Map(
    Object.entries(groups).map(([word, ranges]) => [word, new Set(ranges.flatMap(idsIn))]),
  );
}

/** `7` or `7-24`. */
function idsIn(range: string): number[] {
  const [first = 0, last = first] = range.split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}
