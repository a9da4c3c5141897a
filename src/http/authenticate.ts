import type { CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyRequest } from 'fastify';
import { ADMIN, hasRole, type Caller } from '../assets/access/caller.ts';
import { hashOf, holderOf, isSameSecret } from '../assets/access/credentials.ts';
import { Refusal } from '../platform/errors.ts';
import { publicUrl, type Settings } from '../platform/settings.ts';
import type { Services } from '../runtime/services.ts';
import { requireOpen } from '../storage/catalog/closure.ts';
import type { ServerContext } from './app.ts';

export const SESSION_COOKIE = 'millrace_session';

export function cookieOptions(settings: Settings, lastsMs: number): CookieSerializeOptions {
  const secure = publicUrl(settings).startsWith('https:') || 'auto';
  return { httpOnly: true, sameSite: 'lax', secure, path: '/', maxAge: Math.floor(lastsMs / 1000) };
}

/** Another site can make a browser send the session cookie, but it cannot learn this token. */
export function csrfTokenOf(session: string): string {
  return hashOf(`csrf ${session}`);
}

/**
 * Scripts that were written for AEM often send Basic credentials. The token is then the password.
 */
function tokenIn(authorization: string): string | undefined {
  const [, scheme, value = ''] = /^(Bearer|Basic) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme?.toLowerCase() !== 'basic') return value;
  return Buffer.from(value, 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
}

export async function callerOf(
  request: FastifyRequest,
  { catalog, config, secrets }: ServerContext,
): Promise<Caller> {
  const { method, headers, cookies } = request;
  const token = tokenIn(headers.authorization ?? '');
  if (token) {
    const caller = isSameSecret(token, secrets.adminToken)
      ? ADMIN
      : await holderOf(catalog.db, 'token', token, config.access.tokensLapseAfter);
    if (!caller) throw new Refusal('unauthenticated', 'This token is unknown or has been revoked.');
    return caller;
  }

  const session = cookies[SESSION_COOKIE];
  const caller = session && (await holderOf(catalog.db, 'session', session));
  if (!session || !caller)
    throw new Refusal(
      'unauthenticated',
      'Sign in, or send a token as Authorization: Bearer TOKEN.',
    );
  const isReading = method === 'GET' || method === 'HEAD';
  if (!isReading && !isSameSecret(String(headers['x-csrf-token']), csrfTokenOf(session))) {
    throw new Refusal('forbidden', 'This did not come from a current page of the hub. Reload it.');
  }
  return caller;
}

/** A route that names no role is for admins. */
export async function authorise(request: FastifyRequest, context: ServerContext): Promise<void> {
  const { allow = 'admin', whileClosed } = request.routeOptions.config;
  request.caller = await callerOf(request, context);
  if (!hasRole(request.caller, allow))
    throw new Refusal('forbidden', `This needs the role ${allow}.`);
  // Approvers see assets that were taken down anyway, and need to in order to repeat takedowns.
  if (!whileClosed && !hasRole(request.caller, 'approver')) await requireOpen(context.catalog.db);
}

/**
 * Returns services that check every change against the caller's rights and attribute it to them.
 */
export function actingAs(services: Services, caller: Caller): Services {
  return { ...services, catalog: services.catalog.as(caller) };
}

/** A decision records whether it came from the command line. */
export function routeOf(headers: { 'user-agent'?: string }): 'cli' | 'api' {
  return headers['user-agent']?.startsWith('millrace/') ? 'cli' : 'api';
}
