import { messageOf } from '../platform/errors.ts';
import type { Logger } from '../platform/log.ts';

export interface Repeating {
  /** Runs the task as soon as possible, without waiting out the interval. */
  wake(): void;
  stop(): Promise<void>;
}

/**
 * Runs `task` now and again after every pause, or immediately if it returns `more`. However often it is woken, it
 * begins at most once in `gatherMs`. A repeated failure is logged only once, so an outage does not flood the log.
 */
export function repeat(
  name: string,
  pauseMs: number,
  log: Logger,
  task: () => Promise<'more' | void>,
  gatherMs = 0,
): Repeating {
  let stopped = false;
  let woken = false;
  let hurry = (): void => {};

  async function loop(): Promise<void> {
    let lastFailure: string | undefined;
    while (!stopped) {
      woken = false;
      const gatheredAt = performance.now() + gatherMs;
      let outcome: 'more' | void = undefined;
      try {
        outcome = await task();
        if (lastFailure) log.info(`${name} works again`);
        lastFailure = undefined;
      } catch (error) {
        if (messageOf(error) !== lastFailure) log.warn(`${name} is held up: ${messageOf(error)}`);
        lastFailure = messageOf(error);
      }
      // Always yield through a timer: SQLite's promises alone would starve the event loop.
      await new Promise<void>((resolve) => {
        let timer = setTimeout(resolve, outcome === 'more' ? 0 : pauseMs);
        hurry = (): void => {
          if (outcome === 'more' || (lastFailure && !stopped)) return;
          clearTimeout(timer);
          timer = setTimeout(resolve, stopped ? 0 : Math.max(0, gatheredAt - performance.now()));
        };
        if (stopped || woken) hurry();
      });
    }
  }

  const running = loop();
  return {
    wake(): void {
      if (woken) return;
      woken = true;
      hurry();
    },
    stop(): Promise<void> {
      stopped = true;
      hurry();
      return running;
    },
  };
}
