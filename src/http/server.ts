import cookie from '@fastify/cookie';
import multipart from '@fastify/multipart';
import swagger from '@fastify/swagger';
import fastify, { type FastifyBaseLogger, type FastifyInstance } from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { Routes, ServerContext } from './app.ts';
import { authorise } from './authenticate.ts';
import { OPENAPI_OPTIONS } from './openapi.ts';
import { sendProblem, plainMessage } from './problems.ts';
import { adobeEventRoutes } from './routes/adobe-events.ts';
import { aemAssetRoutes, routeAemCalls } from './routes/aem-assets.ts';
import { assetActionRoutes } from './routes/asset-actions.ts';
import { assetFileRoutes } from './routes/asset-files.ts';
import { assetHistoryRoutes } from './routes/asset-history.ts';
import { assetRoutes } from './routes/assets.ts';
import { bucketEventRoutes } from './routes/bucket-events.ts';
import { collectionRoutes } from './routes/collections.ts';
import { directUploadRoutes } from './routes/direct-upload.ts';
import { eventRoutes } from './routes/events.ts';
import { exportRoutes } from './routes/export.ts';
import { folderRoutes } from './routes/folders.ts';
import { healthRoutes } from './routes/health.ts';
import { answerUnknownRoute, hubRoutes } from './routes/hub.ts';
import { importRoutes } from './routes/imports.ts';
import { jobRoutes } from './routes/jobs.ts';
import { mediaRoutes } from './routes/media.ts';
import { metadataCsvRoutes } from './routes/metadata-csv.ts';
import { metricsRoutes, operationRoutes } from './routes/operations.ts';
import { partRoutes } from './routes/parts.ts';
import { sharePageRoutes } from './routes/share-pages.ts';
import { shareRoutes } from './routes/shares.ts';
import { signInRoutes } from './routes/sign-in.ts';
import { spotCheckRoutes } from './routes/spot-checks.ts';
import { stepCallRoutes } from './routes/step-calls.ts';
import { termRoutes } from './routes/terms.ts';
import { uploadRoutes } from './routes/uploads.ts';
import { userRoutes } from './routes/users.ts';
import { webhookRoutes } from './routes/webhooks.ts';

const API_ROUTES = [
  uploadRoutes,
  assetRoutes,
  assetFileRoutes,
  assetActionRoutes,
  jobRoutes,
  termRoutes,
  spotCheckRoutes,
  folderRoutes,
  importRoutes,
  operationRoutes,
  eventRoutes,
  metadataCsvRoutes,
  assetHistoryRoutes,
  shareRoutes,
  collectionRoutes,
  exportRoutes,
  userRoutes,
  aemAssetRoutes,
];
/** Outside `/api`, each group decides for itself who may call it. */
const OPEN_ROUTES = [
  webhookRoutes,
  bucketEventRoutes,
  adobeEventRoutes,
  healthRoutes,
  mediaRoutes,
  metricsRoutes,
  signInRoutes,
  sharePageRoutes,
  hubRoutes,
  directUploadRoutes,
  partRoutes,
  stepCallRoutes,
];

/** These headers are set on every response, unless the route overrides them. */
const SAFE_HEADERS = {
  'content-security-policy':
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/** An upload may take as long as it likes, provided that it keeps moving. */
const IDLE_TIMEOUT_MS = 120_000;

export async function createServer(context: ServerContext): Promise<FastifyInstance> {
  // A request is logged without its URL, which may be a signed or a secret one.
  const serializers = { req: ({ method }: { method: string }) => ({ method }) };
  const logger: FastifyBaseLogger = context.log.child({}, { level: 'warn', serializers });
  const app = fastify({
    loggerInstance: logger,
    trustProxy: context.settings.MILLRACE_TRUST_PROXY,
    rewriteUrl: ({ url = '/' }) => routeAemCalls(url),
    connectionTimeout: IDLE_TIMEOUT_MS,
    routerOptions: { maxParamLength: 2000 },
    frameworkErrors: sendProblem,
  });
  z.config({ customError: plainMessage });
  app.addHttpMethod('MOVE');
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(sendProblem).setNotFoundHandler(answerUnknownRoute);
  // Clients often declare JSON on a POST that has no body.
  const parseJson = app.getDefaultJsonParser('error', 'error');
  app.addContentTypeParser<string>(
    'application/json',
    { parseAs: 'string' },
    (request, body, done) => (body === '' ? done(null, undefined) : parseJson(request, body, done)),
  );

  app.addHook('onRequest', (_, reply, done) => {
    reply.headers(SAFE_HEADERS);
    done();
  });

  await app.register(cookie);
  await app.register(multipart);
  await app.register(swagger, OPENAPI_OPTIONS);

  const mount = (parent: FastifyInstance, routes: Routes): unknown =>
    parent.register((scope, _, done) => {
      routes(scope.withTypeProvider(), context);
      done();
    });
  for (const routes of OPEN_ROUTES) mount(app, routes);
  await app.register(
    (api, _, done) => {
      api.addHook('onRequest', (request) => authorise(request, context));
      api.addHook('onRequest', () => context.rules.refresh(context.catalog.db));
      api.get('/openapi.json', { config: { allow: 'viewer' } }, () => app.swagger());
      for (const routes of API_ROUTES) mount(api, routes);
      done();
    },
    { prefix: '/api' },
  );
  return app;
}
