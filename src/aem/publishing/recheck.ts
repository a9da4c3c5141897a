import type { Tx } from '../../catalog/catalog.ts';
import type { Config } from '../../config/schema.ts';
import { markChanged } from '../../publishing/publications.ts';

/** Has the AEM target compare what AEM holds with what it should. */
export async function recheckInAem(tx: Tx, config: Config, assetId: string): Promise<void> {
  for (const [only, { type }] of config.publish) {
    if (type === 'aem') await markChanged(tx, config, assetId, { only });
  }
}
