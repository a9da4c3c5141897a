import { readFile } from 'node:fs/promises';
import fastifyStatic from '@fastify/static';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../../platform/errors.ts';
import { installedFile } from '../../platform/installation.ts';
import type { Routes } from '../app.ts';

const PAGES = [
  '/',
  '/sign-in',
  '/upload',
  '/review',
  '/terms',
  '/library',
  '/assets/:id',
  '/collections',
  '/shares',
  '/operations',
  '/admin',
  '/api-docs',
];

/** A person who mistypes an address gets the hub, which says so. A program gets a problem. */
export async function answerUnknownRoute(
  { method, url, headers }: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply> {
  if (method !== 'GET' || url.startsWith('/api/') || !headers.accept?.startsWith('text/html'))
    throw new Refusal('not-found', `No such route for ${method}. /api/openapi.json lists them.`);
  const page = await readFile(installedFile('dist/hub/index.html'));
  return reply.status(404).type('text/html; charset=utf-8').send(page);
}

/** The web app's own files. They hold no data: that comes through the API, under its rules. */
export const hubRoutes: Routes = (app) => {
  const root = installedFile('dist/hub');
  const options = { schema: { hide: true } };
  // Names under `static` carry a hash of their content.
  app.register(fastifyStatic, {
    root: `${root}/static`,
    prefix: '/static/',
    immutable: true,
    maxAge: '1y',
  });
  for (const page of PAGES)
    app.get(page, options, (_, reply) =>
      reply.sendFile('index.html', root, { cacheControl: false }),
    );
  for (const file of ['share.css', 'favicon.svg'])
    app.get(`/${file}`, options, (_, reply) => reply.sendFile(file, root, { cacheControl: false }));
};
