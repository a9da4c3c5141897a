import { UnreachableError } from '../platform/errors.ts';

/** Long enough, in all, for a server to restart or a network to come back. */
const RETRY_DELAYS_MS = [1000, 2000, 4000, 8000, 15_000, 30_000];

/** Retries an idempotent request. The bytes of a failed try are subtracted from the progress. */
export async function withRetries<Reply>(
  onBytes: (bytes: number) => void,
  send: (count: (bytes: number) => void) => Promise<Reply>,
): Promise<Reply> {
  for (let retry = 0; ; retry++) {
    let sent = 0;
    try {
      return await send((bytes) => {
        sent += bytes;
        onBytes(bytes);
      });
    } catch (error) {
      const delay = RETRY_DELAYS_MS[retry];
      if (!(error instanceof UnreachableError) || delay === undefined) throw error;
      onBytes(-sent);
      // The hub runs this in browsers, which lack Node's promised timers.
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }
}
