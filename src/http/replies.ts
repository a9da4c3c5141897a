import { z } from 'zod';
import type { Caller } from '../assets/access/caller.ts';
import type { Receipt } from '../assets/intake/intake.ts';
import { assetSchema } from '../assets/views/asset-schema.ts';
import { describeByIds, describeNew } from '../assets/views/describe-assets.ts';
import { shortText } from '../platform/validation.ts';
import type { Services } from '../runtime/services.ts';

export const idParams = z.object({ id: shortText(200) });

/** No larger than the catalog's integers. */
export const versionNumber = z.coerce
  .number()
  .int()
  .min(1)
  .max(2 ** 31 - 1);

export const acceptedSchema = z.object({ batchId: z.string(), assets: z.array(assetSchema) });
export type Accepted = z.output<typeof acceptedSchema>;

export async function accepted(
  services: Services,
  { batchId, assetIds, states }: Receipt,
  caller?: Caller,
): Promise<Accepted> {
  const isAllNew = states?.every(
    ({ asset }) => asset.revisions === 1 && asset.path === null && asset.arrivals === 1,
  );
  const assets =
    states && isAllNew
      ? describeNew(services, states, caller)
      : await describeByIds(services, assetIds, caller);
  return { batchId, assets };
}

/** The responses of a route that lists things. */
export function listOf<Item extends z.ZodType>(
  item: Item,
): { 200: z.ZodObject<{ items: z.ZodArray<Item> }> } {
  return { 200: z.object({ items: z.array(item) }) };
}
