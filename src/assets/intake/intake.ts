import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { metadataSchema } from '../../platform/metadata-schema.ts';
import { shortText } from '../../platform/validation.ts';
import { now } from '../../storage/catalog/catalog.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import type { AssetState } from '../records/state.ts';
import type { Services } from '../services.ts';
import type { Delivery } from './delivery.ts';
import { receive } from './receive.ts';

/** What a sender may say about a delivery, by any route. */
export const deliveryFields = {
  name: shortText(1000),
  // Source systems often number their records.
  externalId: z.union([shortText(500), z.int().transform(String)]),
  batchId: shortText(200),
  metadata: metadataSchema,
};

export interface IntakeRequest {
  deliveries: Delivery[];
  batchId?: string;
  receivedBy: string;
  /** The namespace of the external ids. Uploads and webhooks share the empty one. */
  space?: string;
  /**
   * A request that repeats the key gets the original response, provided that its fingerprint, if
   * any, is the same.
   */
  idempotency?: { key: string; fingerprint?: string };
}

export interface Receipt {
  batchId: string;
  assetIds: string[];
  /** The assets as this request has left them, unless it repeats an earlier one. */
  states?: AssetState[];
}

/** Records a request's deliveries, all or none, and does nothing else: workflows do the work. */
export function acceptDeliveries(services: Services, request: IntakeRequest): Promise<Receipt> {
  const { deliveries, batchId = uuid(), receivedBy, space = '', idempotency } = request;
  const sender = {
    space,
    batchId,
    receivedBy,
    priority: PRIORITY.interactive,
  };
  const fingerprint = idempotency?.fingerprint ?? null;

  return services.catalog.write(async (tx) => {
    if (idempotency) {
      await tx.engine.lock(tx.db, `receipt ${idempotency.key}`);
      const earlier = await tx.db
        .selectFrom('receipts')
        .selectAll()
        .where('key', '=', idempotency.key)
        .executeTakeFirst();
      if (earlier && earlier.fingerprint !== fingerprint) {
        const problem = 'This Idempotency-Key was already used for other files or metadata.';
        throw new Refusal('conflict', `${problem} Give each upload a key of its own.`);
      }
      if (earlier) return earlier;
    }

    const states: AssetState[] = [];
    for (const delivery of deliveries) states.push(await receive(tx, services, delivery, sender));
    const assetIds = states.map(({ asset }) => asset.id);
    if (idempotency) {
      await tx.db
        .insertInto('receipts')
        .values({ key: idempotency.key, fingerprint, batchId, assetIds, createdAt: now() })
        .execute();
    }
    return { batchId, assetIds, states };
  });
}
