import { headingKey } from '../../platform/csv/header.ts';
import { fieldValue, type Metadata } from '../../platform/metadata.ts';

/** The fields that say when an asset may be public, each with the names that feeds give it. */
export const RELEASE_FIELDS = {
  embargoUntil: ['embargoUntil', 'embargoedUntil', 'embargoDate', 'embargoEnd', 'embargo'],
  expiresAt: [
    'expiresAt',
    'expiresOn',
    'expires',
    'expiryDate',
    'expiry',
    'expirationDate',
    'expiration',
  ],
  licenseEndDate: ['licenseEndDate', 'licenceEndDate', 'licenseEnd', 'licenceEnd'],
};

function releaseFieldCalled(name: string): string | undefined {
  return Object.keys(RELEASE_FIELDS).find((field) => headingKey(field) === headingKey(name));
}

/** Whether a field says when an asset may be public, so that an unknown value is not a blank. */
export function isReleaseField(name: string): boolean {
  return releaseFieldCalled(name) !== undefined;
}

/** Repeats a date such as `expires_at` under the name that it is enforced by. */
export function withReleaseFields(metadata: Metadata): Metadata {
  const result = { ...metadata };
  for (const [name, value] of Object.entries(metadata)) {
    const field = releaseFieldCalled(name);
    if (field && value !== null && fieldValue(result, field) === undefined) result[field] = value;
  }
  return result;
}
