import fastifyStatic from '@fastify/static';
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
