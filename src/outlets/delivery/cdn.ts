import { hash } from 'node:crypto';
import type { PublicChange } from '../../assets/galleries/public-change.ts';
import { chunks } from '../../platform/chunks.ts';
import { messageOf, PermanentError, UnreachableError } from '../../platform/errors.ts';
import { postJson } from '../../processing/fetching/post-json.ts';
import type { Timestamp } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';
import type { DeliveryConfig } from './config.ts';

/** CDNs limit the tags of one purge. */
const TAGS_A_CALL = 30;

/** How long caches may keep a picture whose AVIF is on its way. */
const INTERIM_MS = 60_000;

/** With longer keys, the tags of one reply or purge could be too much for a header. */
const LONGEST_KEY_IN_TAG = 100;

/** An asset's tag is its id. */
export function galleryTag(key: string): string {
  const encoded = encodeURIComponent(Buffer.from(key).toString());
  return `gallery-${encoded.length > LONGEST_KEY_IN_TAG ? hash('sha256', key) : encoded}`;
}

export interface Cacheable {
  tags: string[];
  /** When the assets that the reply depends on expire. */
  expiries: (Timestamp | null)[];
  isInterim?: boolean;
}

export function cachingHeaders(
  { maxAge, purge }: DeliveryConfig,
  { tags, expiries, isInterim }: Cacheable,
): Record<string, string> {
  const longest = Math.min(
    isInterim ? INTERIM_MS : Infinity,
    ...expiries.map((time) => (time ? Date.parse(time) - Date.now() : Infinity)),
  );
  const seconds = (ms: number): number => Math.max(0, Math.floor(Math.min(ms, longest) / 1000));
  // No purge reaches a browser, so only shared caches get the longer time.
  const shared = purge ? `, s-maxage=${seconds(purge.maxAge)}` : '';
  return {
    'cache-control': `public, max-age=${seconds(maxAge)}${shared}`,
    'cache-tag': tags.join(),
    'surrogate-key': tags.join(' '),
  };
}

/** Asks the CDN to forget an asset, and every gallery that the asset has been in. */
export async function purgeFromCdn(
  { catalog, config }: Pick<Services, 'catalog' | 'config'>,
  assetId: string,
): Promise<void> {
  const { purge } = config.delivery ?? {};
  if (!purge) throw new PermanentError("This worker's settings have no `delivery.purge`.");
  const changes = await catalog.db
    .selectFrom('journal')
    .select(['type', 'detail'])
    .where('subject', '=', assetId)
    .execute();
  const keys = changes.flatMap(({ type, detail }) =>
    type === 'snapshot' ? ((detail as PublicChange).galleries ?? []) : [],
  );
  for (const tags of chunks([assetId, ...new Set(keys.map(galleryTag))], TAGS_A_CALL)) {
    const headers = { 'content-type': 'application/json', 'surrogate-key': tags.join(' ') };
    await postJson(purge.url, JSON.stringify({ tags }), purge.timeout, {
      ...headers,
      ...purge.headers,
    }).catch((cause: unknown) => {
      // Even a refusal counts as an outage, which is retried until the CDN is up to date.
      throw cause instanceof UnreachableError
        ? cause
        : new UnreachableError(messageOf(cause), { cause });
    });
  }
}
