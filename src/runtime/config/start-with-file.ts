import { isDeepStrictEqual } from 'node:util';
import { addJob } from '../../operations/jobs/jobs.ts';
import {
  addRuleSet,
  findRuleSet,
  lockRules,
  NEW_RULES,
  versionInForce,
  versionWith,
} from '../../operations/rules/rule-sets.ts';
import type { Logger } from '../../platform/log.ts';
import type { Catalog } from '../../storage/catalog/catalog.ts';
import { isClosed } from '../../storage/catalog/closure.ts';
import type { OwnFile } from './own-file.ts';

/**
 * Puts the rules of a starting process's file in force, if they are new. Existing assets stay as they are until
 * someone has seen the plan. Returns false if the file is an older one, whose rules are left aside.
 */
export function startWithFile(catalog: Catalog, own: OwnFile, log: Logger): Promise<boolean> {
  return catalog.as('start-up').write(async (tx) => {
    await lockRules(tx);
    const [current, same] = [await versionInForce(tx.db), await versionWith(tx.db, own.rules)];
    if (same === current) return true;
    const replaced = current > 0 ? await findRuleSet(tx.db, current) : undefined;
    // If the rules in force came from this very file, someone has since changed it back. And a restored
    // catalog must not reach the targets that its file leaves out.
    const isMeant = replaced?.startedFrom === own.place || (await isClosed(tx.db));
    if (replaced && !isMeant && (same !== undefined || !own.exists)) {
      if (own.exists)
        log.warn(
          `${own.file} has the rules of version ${same}, so this process follows version ${current} from the catalog. To go back, run \`millrace apply\`.`,
        );
      return !own.exists;
    }

    const version = await addRuleSet(tx, own.rules, { from: own.place, atStart: true });
    if (!replaced) return true;
    log.warn(
      `The rules in ${own.file} ${same ? `go back to those of version ${same}` : 'have changed'}, and are now in force as version ${version}. \`millrace apply\` brings existing assets in line.`,
    );
    // A decision is judged by the new rules anyway, but until then the asset would wait in the wrong people's queues.
    if (!isDeepStrictEqual(replaced.rules.sections.approval, own.rules.sections.approval))
      await addJob(tx, { action: 'restage', filter: { status: 'awaiting_approval' } }, NEW_RULES);
    return true;
  });
}
