import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import type { Version } from '../../storage/catalog/tables.ts';

/** The version and review numbers that the person was looking at, copied from the asset. */
export const expectedVersionFields = {
  version: z.int().min(1).optional().describe('Refused if there are newer bytes'),
  review: z.int().min(1).optional().describe('Refused if a sender has changed the metadata'),
};
export type ExpectedVersion = z.output<z.ZodObject<typeof expectedVersionFields>>;

/** Refuses the change if the asset has changed since the caller looked at it. */
export function requireExpectedVersion(version: Version, seen: ExpectedVersion): void {
  if (seen.version !== undefined && seen.version !== version.number) {
    const problem = `This is meant for version ${seen.version}, but the newest is ${version.number}.`;
    throw new Refusal('conflict', `${problem} Look at that one first.`);
  }
  if (seen.review !== undefined && seen.review !== version.review) {
    throw new Refusal('conflict', 'Its metadata has changed since you looked. Look again first.');
  }
}
