import { addJournalCursors } from '../../outlets/events/relay.ts';
import { followTargetSettings } from '../../outlets/publishing/former-targets.ts';
import type { Services } from '../services.ts';

/**
 * Gives a function that catches up with the rules in force, and waits until `setUp` has succeeded for that
 * version. Callers share one call of it.
 */
export function onEachVersion(
  { catalog, rules }: Services,
  setUp: () => Promise<void>,
): () => Promise<void> {
  let done: number | undefined;
  let underWay: Promise<void> | undefined;
  async function setUpNewest(): Promise<void> {
    const { version } = rules;
    await setUp();
    done = version;
  }
  return async () => {
    await rules.refresh(catalog.db);
    while (done !== rules.version)
      await (underWay ??= setUpNewest().finally(() => (underWay = undefined)));
  };
}

/** A process that lacks a variable of a target's place cannot tell where that is, and leaves the question to others. */
export async function setUpOutlets(services: Services): Promise<void> {
  await followTargetSettings(services, (name) => !services.rules.lacks.has(`publish.${name}`));
  await addJournalCursors(services);
}
