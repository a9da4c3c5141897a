import { headingKey } from '../platform/csv/header.ts';

const RELEASE_FIELDS = ['embargoUntil', 'expiresAt', 'licenseEndDate'].map(headingKey);

/** Whether a field says when an asset may be public, so that an unknown value is not a blank. */
export function isReleaseField(name: string): boolean {
  return RELEASE_FIELDS.includes(headingKey(name));
}
