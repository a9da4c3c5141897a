import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Caller } from '../../assets/access/caller.ts';
import type { FormField } from '../../assets/access/config.ts';
import { holderOf, issue, revoke } from '../../assets/access/credentials.ts';
import { Oidc } from '../../assets/access/oidc.ts';
import { isPassword } from '../../assets/access/passwords.ts';
import { throttled } from '../../assets/access/throttle.ts';
import { findUser, userNameSchema } from '../../assets/access/users.ts';
import { knownFieldsOf, type KnownField } from '../../assets/metadata/known-fields.ts';
import { messageOf, Refusal } from '../../platform/errors.ts';
import { publicUrl } from '../../platform/settings.ts';
import type { Routes } from '../app.ts';
import { cookieOptions, csrfTokenOf, SESSION_COOKIE } from '../authenticate.ts';

const PENDING_COOKIE = 'millrace_oidc';
const PENDING_LASTS_MS = 600_000;

export interface Session {
  user: Caller | null;
  csrfToken: string | null;
  hasOidc: boolean;
  hasPassword: boolean;
  uploadForm: FormField[];
  knownFields: KnownField[];
}

export const signInRoutes: Routes = (app, { catalog, config, settings, log }) => {
  const { db } = catalog;
  const { sessionLasts, oidc: oidcConfig } = config.access;
  const schema = { hide: true };

  // These routes run before there is a CSRF token, so they check `Sec-Fetch-Site` instead.
  app.addHook('onRequest', ({ method, headers }, _, done) => {
    const isForeign =
      method === 'POST' && !['same-origin', undefined].includes(headers['sec-fetch-site']);
    done(isForeign ? new Refusal('forbidden', 'Sign in from the hub itself.') : undefined);
  });

  async function describe(secret: string | undefined): Promise<Session> {
    const user = (secret ? await holderOf(db, 'session', secret) : null) ?? null;
    return {
      user,
      csrfToken: user && secret ? csrfTokenOf(secret) : null,
      hasOidc: oidcConfig !== undefined,
      hasPassword: Boolean(user && (await findUser(db, user.name))?.passwordHash),
      knownFields: user ? knownFieldsOf(config.hub.uploadForm) : [],
      uploadForm: user ? config.hub.uploadForm : [],
    };
  }

  async function startSession(reply: FastifyReply, name: string): Promise<Session> {
    const { secret } = await issue(db, 'session', name, sessionLasts);
    reply.setCookie(SESSION_COOKIE, secret, cookieOptions(settings, sessionLasts));
    return describe(secret);
  }

  app.get('/auth/session', { schema }, ({ cookies }) => describe(cookies[SESSION_COOKIE]));

  app.post(
    '/auth/sign-in',
    {
      schema: {
        ...schema,
        body: z.object({ name: z.string().max(200), password: z.string().max(1000) }),
      },
    },
    async ({ body, ip }, reply) => {
      const name = userNameSchema.safeParse(body.name).data ?? '';
      const guess = async (): Promise<boolean> =>
        isPassword(body.password, (await findUser(db, name))?.passwordHash);
      if (await throttled(db, name, ip, guess)) return startSession(reply, name);
      throw new Refusal('unauthenticated', 'The name or the password is wrong.');
    },
  );

  app.post(
    '/auth/link',
    { schema: { ...schema, body: z.object({ token: z.string() }) } },
    async ({ body }, reply) => {
      const holder = await holderOf(db, 'link', body.token);
      if (holder && (await revoke(db, body.token))) return startSession(reply, holder.name);
      throw new Refusal(
        'unauthenticated',
        'This link has been used, or has expired. `millrace user link` makes another.',
      );
    },
  );

  app.post('/auth/sign-out', { schema }, async ({ cookies }, reply) => {
    await revoke(db, cookies[SESSION_COOKIE] ?? '');
    reply.clearCookie(SESSION_COOKIE);
    return describe(undefined);
  });

  if (!oidcConfig) return;
  const stageGroups = (): string[] =>
    config.approval.flatMap(({ stages = [] }) => stages.map(({ group }) => group));
  const oidc = new Oidc(oidcConfig, `${publicUrl(settings)}/auth/oidc/callback`, stageGroups);
  const failed = (error: unknown): string => {
    log.warn(`Single sign-on failed: ${messageOf(error)}`);
    return '/sign-in?error=failed';
  };

  // `next` must be a page of the hub, so that signing in cannot redirect to another site.
  const querystring = z.object({
    next: z
      .string()
      .regex(/^(?!\/sign-in)(\/[\w-]+)+(\?[!-~]{1,1000})?$/)
      .catch('/'),
  });

  app.get('/auth/oidc/start', { schema: { ...schema, querystring } }, async ({ query }, reply) => {
    const next = await oidc.start().then(({ url, pending: { state, nonce, verifier } }) => {
      reply.setCookie(
        PENDING_COOKIE,
        [state, nonce, verifier, query.next].join('.'),
        cookieOptions(settings, PENDING_LASTS_MS),
      );
      return url;
    }, failed);
    return reply.redirect(next);
  });

  app.get('/auth/oidc/callback', { schema }, async ({ cookies, url }, reply) => {
    const [state, nonce, verifier, ...page] = cookies[PENDING_COOKIE]?.split('.') ?? [];
    if (!state || !nonce || !verifier) return reply.redirect('/sign-in?error=expired');
    reply.clearCookie(PENDING_COOKIE);
    const query = url.slice(url.indexOf('?') + 1);
    const next = await oidc
      .finish(catalog, query, { state, nonce, verifier })
      .then(async (result) => {
        if ('refused' in result) return `/sign-in?error=${result.refused}`;
        await startSession(reply, result.name);
        return querystring.parse({ next: page.join('.') }).next;
      }, failed);
    return reply.redirect(next);
  });
};
