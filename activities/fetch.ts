import { fetchFromAem } from '../src/aem/fetch-from-aem.ts';
import { AEM_SPACE } from '../src/aem/places.ts';
import { isTransfer } from '../src/assets/records/transfer-location.ts';
import { hostOf } from '../src/processing/fetching/locations.ts';
import { fetchObject } from '../src/sources/buckets/fetch-object.ts';
import { BUCKET_SPACE } from '../src/sources/buckets/take-objects.ts';
import { fetchUrl } from '../src/sources/urls/fetch-url.ts';
import { withinHostLimit } from './plumbing/host-limit.ts';
import type { StepWork } from './plumbing/run-step.ts';
import { leaveToOthersIfLacking } from './plumbing/worker-services.ts';

/** Gets the bytes of a version that arrived without them. */
export const fetch: StepWork = (services, context) => {
  const { space } = context.record.asset;
  const { url } = context.record.version;
  if (url === null || isTransfer(url)) return fetchUrl(services, context);
  if (space === BUCKET_SPACE) return fetchObject(services, context);
  if (space === AEM_SPACE) return fetchFromAem(services, context);
  leaveToOthersIfLacking(services, `feeds.${space}`);
  const limit = services.config.feeds.get(space)?.downloadsPerHost ?? Infinity;
  return withinHostLimit(`${space} ${hostOf(url)}`, limit, () => fetchUrl(services, context));
};
