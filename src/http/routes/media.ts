import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { isSameSecret } from '../../assets/access/credentials.ts';
import { pathKey } from '../../assets/filing/names.ts';
import { holderOfPath, formerHolderOf } from '../../assets/filing/paths.ts';
import { findReleased, type Released } from '../../assets/release/released.ts';
import { Resizer } from '../../outlets/delivery/resizer.ts';
import { Refusal } from '../../platform/errors.ts';
import { check } from '../../platform/validation.ts';
import { rightsIn } from '../../processing/media/embedded/write-metadata.ts';
import { withFocalPoint } from '../../processing/media/focal-point.ts';
import { MEDIA_RECIPE } from '../../processing/media/media-reader.ts';
import { renditionProfileSchema } from '../../processing/media/rendition-profile.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { requireOpen } from '../../storage/catalog/closure.ts';
import { recipeOf } from '../../storage/catalog/results.ts';
import type { Routes } from '../app.ts';

export const mediaRoutes: Routes = (app, context) => {
  const { delivery } = context.config;
  const resizer = delivery && new Resizer(context, context.publicFiles, delivery.cache);
  app.addHook('onClose', async () => resizer?.close());

  const side = z.coerce
    .number()
    .refine(
      (it) => delivery?.sizes.includes(it) ?? true,
      `expected one of ${delivery?.sizes.join(', ')}`,
    )
    .optional();
  const schema = {
    summary: 'An approved asset, by path or id, resized',
    security: [],
    params: z.object({ '*': z.string() }),
    querystring: z.object({
      width: side,
      height: side,
      fit: z.enum(['inside', 'contain', 'cover']).optional(),
      crop: z.enum(['center', 'subject']).optional(),
      background: z
        .string()
        .max(30)
        .refine(
          (it) => delivery?.access !== 'public' || delivery.backgrounds.includes(it),
          `expected one of ${delivery?.backgrounds.join(', ')}`,
        )
        .optional()
        .describe('A name, or a hexadecimal colour without its #'),
      format: z.enum(['auto', 'jpeg', 'webp', 'png', 'avif']).default('auto'),
    }),
  };

  app.get('/media/*', { schema }, async ({ url, params, query, headers }, reply) => {
    if (!delivery || !resizer)
      throw new Refusal('not-found', 'Image delivery is off. Set `delivery` to turn it on.');
    if (delivery.access === 'signed') requireSignature(url, delivery.secret ?? '');
    await requireOpen(context.catalog.db);
    const { asset, hasMoved } = await findByPathOrId(context.catalog.db, params['*']);
    // The redirect is temporary, because another asset may take the old path.
    if (hasMoved) return reply.redirect(addressAfterMove(asset, url, delivery), 302);
    const largest = Math.max(...delivery.sizes);
    const asked = check(renditionProfileSchema, {
      ...((query.width ?? query.height) ? query : { width: largest, height: largest }),
      ...((query.fit ?? 'inside') === 'inside' && {
        width: query.width ?? largest,
        height: query.height ?? largest,
      }),
      background: query.background?.replace(/^(?=[\da-f]{3,8}$)/i, '#'),
      format: query.format === 'auto' ? formatFor(asset, headers.accept) : query.format,
    });

    const profile = withFocalPoint(asked, asset.metadata);
    const key = recipeOf(MEDIA_RECIPE, asset.sha256, profile, rightsIn(asset.metadata));
    const untilExpiry = asset.expiresAt ? Date.parse(asset.expiresAt) - Date.now() : Infinity;
    const caching = {
      etag: `"${key}"`,
      vary: 'accept',
      'cache-control': `public, max-age=${Math.max(0, Math.floor(Math.min(delivery.maxAge, untilExpiry) / 1000))}`,
    };
    if (headers['if-none-match']?.includes(caching.etag))
      return reply.status(304).headers(caching).send();
    const { type, data } = await resizer.resize(key, asset, profile);
    return reply.type(type).headers(caching).send(data);
  });
};

/**
 * Picks the default format. AVIF is used only on explicit request, as it is many times slower to
 * encode.
 */
function formatFor({ type }: Released, accept = ''): string {
  if (accept.includes('image/webp')) return 'webp';
  return ['image/png', 'image/gif', 'image/svg+xml', 'image/webp'].includes(type) ? 'png' : 'jpeg';
}

function requireSignature(url: string, secret: string): void {
  const [, signed = '', signature = ''] = /^(.*)[?&]signature=([\w-]+)$/.exec(url) ?? [];
  if (isSameSecret(signature, signatureOf(signed, secret))) return;
  throw new Refusal('forbidden', 'The URL must end in its signature.');
}

function signatureOf(address: string, secret: string): string {
  return createHmac('sha256', secret).update(address).digest('base64url');
}

function addressAfterMove(
  { path }: Released,
  url: string,
  { access, secret = '' }: { access: string; secret?: string },
): string {
  const query = /\?.*/.exec(url.replace(/[?&]signature=[\w-]+$/, ''))?.[0] ?? '';
  const address = `/media${path.split('/').map(encodeURIComponent).join('/')}${query}`;
  if (access !== 'signed') return address;
  return `${address}${query ? '&' : '?'}signature=${signatureOf(address, secret)}`;
}

/** An asset that may not be shown gets the same error as one that does not exist. */
async function findByPathOrId(
  db: Db,
  asked: string,
): Promise<{ asset: Released; hasMoved: boolean }> {
  const key = pathKey(`/${asked}`);
  const holder = await holderOfPath(db, `/${asked}`);
  const [asset] = await findReleased(db, [holder?.id ?? asked]);
  if (asset && (!holder || pathKey(asset.path) === key)) return { asset, hasMoved: false };
  const [moved] = await findReleased(db, [(await formerHolderOf(db, `/${asked}`)) ?? '']);
  if (moved && pathKey(moved.path) !== key) return { asset: moved, hasMoved: true };
  throw new Refusal('not-found', 'There is no such picture.');
}
