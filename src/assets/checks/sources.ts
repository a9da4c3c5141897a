import { matches } from '../../processing/rules/condition.ts';
import { feedOf, senderName } from '../../storage/catalog/feed-of.ts';
import { factsOf } from '../metadata/layers.ts';
import type { VersionRecord } from '../records/records.ts';
import type { Config } from '../services.ts';

/**
 * Whose automatic approvals a version counts towards: its feed's, or else those of the rule that it matches. A rule is known
 * by its condition, which stays the same when the rules are put in another order.
 */
export function sourceOf({ approval }: Config, record: VersionRecord): string | undefined {
  const { asset, version } = record;
  const feed = feedOf(asset);
  if (feed !== null && version.receivedBy === senderName(feed)) return feed;
  if (!approval.some(({ auto }) => auto)) return undefined;
  const facts = factsOf(record);
  const rule = approval.find(({ when }) => matches(when, facts));
  if (!rule?.auto) return undefined;
  const { metadata, ...parts } = rule.when ?? {};
  const words = [...Object.entries(parts), ...Object.entries(metadata ?? {})].map(
    ([key, values]) => `${key} ${values.join(' or ')}`,
  );
  return `rule for ${words.join(', ') || 'every asset'}`;
}
