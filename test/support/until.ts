import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `check` returns something truthy, and returns that. Errors count as "not yet". */
export async function until(what, check, { timeoutMs = 60_000 } = {}) {
  const deadline = Date.now() + timeoutMs;
  let cause;
  while (Date.now() < deadline) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(100);
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}
