import { randomUUID } from 'node:crypto';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { hashOf, isSameSecret } from '../../assets/access/credentials.ts';
import { recordDownload } from '../../assets/access/downloads.ts';
import { isPassword } from '../../assets/access/passwords.ts';
import { throttled } from '../../assets/access/throttle.ts';
import { renditionFileName } from '../../assets/filing/names.ts';
import { findLiveRendition, liveRenditionsOf } from '../../assets/release/live-renditions.ts';
import type { Released } from '../../assets/release/released.ts';
import { gonePage, passwordPage, sharePage, messagePage } from '../../outlets/sharing/page.ts';
import { assetsOf, findShare, visitorOf, type Share } from '../../outlets/sharing/shares.ts';
import { zipOf, type ZipEntry } from '../../outlets/zip.ts';
import { PermanentError, Refusal } from '../../platform/errors.ts';
import { ClosedError } from '../../storage/catalog/closure.ts';
import type { Routes } from '../app.ts';
import { cookieOptions } from '../authenticate.ts';
import { explain } from '../problems.ts';
import { sendBlob } from '../send-blob.ts';

const PASS_COOKIE = 'millrace_share';
const VISITOR_COOKIE = 'millrace_visitor';
const WITHHELD = 'This file cannot be downloaded. Ask the person who sent you the link.';
const ENDED = 'This link has ended.';
const PASS_LASTS_MS = 12 * 3_600_000;
const HTML = 'text/html; charset=utf-8';

type ShareRequest = Pick<FastifyRequest, 'cookies'> & { params: { secret: string; id?: string } };

function baseOf({ params }: ShareRequest): string {
  return `/s/${encodeURIComponent(params.secret)}`;
}

/** This token proves that the password was given. It cannot be computed without the catalog. */
function unlockTokenOf({ passwordHash }: Share): string {
  return hashOf(`pass ${passwordHash}`);
}

function isUnlocked(share: Share, { cookies }: ShareRequest): boolean {
  return (
    share.passwordHash === null || isSameSecret(cookies[PASS_COOKIE] ?? '', unlockTokenOf(share))
  );
}

/** The pages for someone who has a share's link. They need no account. */
export const sharePageRoutes: Routes = (app, context) => {
  const { blobs, catalog, config, settings, log, publicFiles } = context;
  app.addHook('onRequest', () => context.rules.refresh(catalog.db));
  const { db } = catalog;

  const schema = {
    hide: true,
    params: z.object({
      secret: z.string(),
      id: z.string().optional(),
      name: z.string().optional(),
    }),
  };
  app.addContentTypeParser<string>(
    'application/x-www-form-urlencoded',
    { parseAs: 'string', bodyLimit: 4096 },
    (_, body, done) => done(null, new URLSearchParams(body).get('password') ?? ''),
  );

  /** Each browser has its own allowance of wrong passwords, so one visitor cannot lock out the rest. */
  function askForPassword(
    request: ShareRequest,
    reply: FastifyReply,
    problem: string | false,
  ): string {
    const path = baseOf(request);
    if (!request.cookies[VISITOR_COOKIE])
      reply.setCookie(VISITOR_COOKIE, randomUUID(), {
        ...cookieOptions(settings, PASS_LASTS_MS),
        path,
      });
    return passwordPage(path, problem);
  }

  // Visitors are people in a browser, so every error is a page.
  app.setErrorHandler(async (error: FastifyError, failed, reply) => {
    const request = failed as FastifyRequest & ShareRequest;
    const { status, detail, headers } = explain(error, request);
    reply.status(status).headers(headers).type(HTML).removeHeader('content-disposition');
    if (error instanceof ClosedError) return messagePage('This link is paused', detail);
    if (status >= 500) log.error({ err: error }, 'A share failed');
    if (error instanceof Refusal && error.message === ENDED) return gonePage();
    if (status === 403 || status === 429)
      return askForPassword(request, reply, status === 429 && detail);
    return messagePage(
      'This file is not available',
      status >= 500 ? 'Try again in a moment.' : detail,
      baseOf(request),
    );
  });

  /** The share, with its assets or with the one that the address names. */
  async function sharedBy(request: ShareRequest): Promise<[Share, Released, ...Released[]]> {
    const share = await findShare(db, request.params.secret);
    if (!share) throw new Refusal('not-found', ENDED);
    if (!isUnlocked(share, request)) throw new Refusal('forbidden', 'This link needs a password.');
    const [first, ...others] = await assetsOf(db, share, request.params.id);
    if (!first) throw new Refusal('not-found', 'It is no longer shared.');
    return [share, first, ...others];
  }

  /** A visitor is not told why a file is withheld. */
  function unlessWithheld<File>(asset: Released, file: Promise<File>): Promise<File> {
    return file.catch((error: unknown) => {
      if (!(error instanceof PermanentError)) throw error;
      log.warn({ asset: asset.assetId }, `A share withheld a file. ${error.message}`);
      throw new Refusal('conflict', WITHHELD);
    });
  }

  const fileFor = (asset: Released): Promise<Released> =>
    unlessWithheld(asset, publicFiles.original(asset));

  app.get('/s/:secret', { schema }, async (request, reply) => {
    const share = await findShare(db, request.params.secret);
    reply.type(HTML);
    if (!share) return reply.status(404).send(gonePage());
    if (!isUnlocked(share, request))
      return reply.status(401).send(askForPassword(request, reply, false));
    const released = await assetsOf(db, share);
    const renditions = await liveRenditionsOf(db, ['', ...released.map(({ assetId }) => assetId)]);
    const assets = released.map((asset) => ({
      ...asset,
      renditions: renditions.filter(({ assetId }) => assetId === asset.assetId),
    }));
    return sharePage({
      base: `/s/${request.params.secret}`,
      name: share.name,
      expiresAt: share.expiresAt,
      timeZone: config.timeZone,
      assets,
      publicFields: config.publicFields,
    });
  });

  app.post('/s/:secret', { schema: { ...schema, body: z.string() } }, async (request, reply) => {
    const { params, body, ip, cookies } = request;
    const visitor = cookies[VISITOR_COOKIE]?.slice(0, 36) ?? ip;
    const share = await findShare(db, params.secret);
    if (!share) return reply.type(HTML).status(404).send(gonePage());
    if (
      !(await throttled(
        db,
        `${share.id} ${hashOf(visitor)}`,
        ip,
        () => isPassword(body, share.passwordHash),
        share.id,
      ))
    ) {
      return reply
        .type(HTML)
        .status(401)
        .send(askForPassword(request, reply, 'That is not the password.'));
    }
    const path = `/s/${params.secret}`;
    return reply
      .setCookie(PASS_COOKIE, unlockTokenOf(share), {
        ...cookieOptions(settings, PASS_LASTS_MS),
        path,
      })
      .redirect(path, 303);
  });

  app.get('/s/:secret/all.zip', { schema, exposeHeadRoute: false }, async (request, reply) => {
    const [share, ...assets] = await sharedBy(request);
    async function* entries(): AsyncGenerator<ZipEntry> {
      for (const asset of assets) {
        const file = await fileFor(asset).catch((error: unknown) => {
          if (!(error instanceof PermanentError)) throw error;
        });
        if (file) await recordDownload(catalog.as(visitorOf(share)), asset);
        yield file
          ? { ...file, mtime: new Date(file.takenAt) }
          : { path: `${asset.path}.withheld.txt`, text: WITHHELD };
      }
    }
    return reply
      .type('application/zip')
      .header('content-disposition', 'attachment; filename="assets.zip"')
      .send(zipOf(blobs, entries()));
  });

  app.get('/s/:secret/:id', { schema }, async (request, reply) => {
    if (!request.params.id) return reply.redirect(baseOf(request));
    const [share, asset] = await sharedBy(request);
    return sendBlob(request, reply, blobs, {
      ...(await fileFor(asset)),
      saveAs: asset.name,
      onSend: (isPart) => recordDownload(catalog.as(visitorOf(share)), asset, isPart),
    });
  });

  for (const route of ['preview', 'renditions/:name']) {
    app.get(`/s/:secret/:id/${route}`, { schema }, async (request, reply) => {
      const [, asset] = await sharedBy(request);
      const { name } = request.params;
      const rendition = await findLiveRendition(db, asset, name ?? 'preview');
      if (!rendition) throw new Refusal('not-found', 'It has no such rendition.');
      return sendBlob(request, reply, blobs, {
        ...(await unlessWithheld(asset, publicFiles.rendition(rendition, asset.metadata))),
        saveAs: name && renditionFileName(asset.name, rendition),
      });
    });
  }

  app.get(
    '/s/:secret/*',
    { schema: { hide: true, params: z.object({ secret: z.string() }) } },
    (request, reply) => reply.redirect(baseOf(request)),
  );
};
