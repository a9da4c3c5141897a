import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { RunStatus } from '../../../workflows/contract.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Rules } from '../life-cycle/draft.ts';
import { purge } from '../life-cycle/purge.ts';
import { incomingOf } from '../records/state.ts';
import { Attempt } from '../runs/attempt.ts';
import type { Services } from '../services.ts';
import type { Delivery } from './delivery.ts';
import { acceptDeliveries } from './intake.ts';

// Intake of files that another system announces by event. Nobody is waiting for these files, and
// they may be gone by the time they are fetched.

export const tallySchema = z.object({ assetIds: z.array(z.string()), passedOver: z.int() });
export type Tally = z.output<typeof tallySchema>;

/** Handles events in order. `take` returns the asset's id, or undefined to skip the event. */
export async function tallyOf<Event>(
  events: Event[],
  take: (event: Event) => Promise<string | undefined>,
): Promise<Tally> {
  const tally: Tally = { assetIds: [], passedOver: 0 };
  for (const event of events) {
    const assetId = await take(event);
    if (assetId) tally.assetIds.push(assetId);
    else tally.passedOver++;
  }
  return tally;
}

interface Announcer {
  space: string;
  receivedBy: string;
  /** A deduplication key, which is the same each time the event is redelivered. */
  mark: string | undefined;
}

/**
 * Returns the asset's id, or undefined if the asset is deleted. An error would only make the sender
 * resend the event.
 */
export async function announce(
  services: Services,
  delivery: Delivery,
  { space, receivedBy, mark }: Announcer,
): Promise<string | undefined> {
  const digest = createHash('sha256').update(`${delivery.externalId} ${mark}`).digest('hex');
  const idempotency = mark === undefined ? undefined : { key: `${space} ${digest}` };
  try {
    const receipt = await acceptDeliveries(services, {
      deliveries: [delivery],
      space,
      receivedBy,
      idempotency,
    });
    return receipt.assetIds[0];
  } catch (error) {
    if (error instanceof Refusal && error.reason === 'conflict') return undefined;
    throw error;
  }
}

/** Ends a `fetch` step that has found no file to ingest. An asset that never had any bytes is purged. */
export function forgetAnnounced(rules: Rules, attempt: Attempt): Promise<RunStatus> {
  return attempt.write(async (tx, { state, record, report }) => {
    if (record === incomingOf(state))
      return report({ type: 'findNothing' }).then(() => 'unchanged');
    await purge(tx, rules, await report({ type: 'delete' }));
    return 'deleted';
  });
}
