import type { FastifyDynamicSwaggerOptions } from '@fastify/swagger';
import { jsonSchemaTransform, jsonSchemaTransformObject } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { uploadEventSchema } from '../assets/intake/webhook.ts';
import { assetSchema } from '../assets/views/asset-schema.ts';
import { cloudEventSchema } from '../outlets/events/cloud-event.ts';
import { VERSION } from '../platform/installation.ts';
import { serviceReplySchema } from '../processing/steps/reply.ts';
import { acceptedSchema } from './replies.ts';

// Most of the OpenAPI document comes from the routes' own schemas. This adds what those cannot say:
// bodies that a route reads by itself, replies that are not JSON, and the requests that Millrace sends.

interface Operation {
  summary?: string;
  security?: [];
  parameters?: object[];
  requestBody?: object;
  responses?: Record<string, object>;
}
type Paths = Record<string, Record<string, Operation>>;

function content(type: string, schema: z.ZodType): { content: object } {
  const { $schema, ...described } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    // Without their ids, named schemas are written out in place.
    metadata: { get: (each: z.ZodType) => ({ ...each.meta(), id: undefined }) } as never,
  });
  return { content: { [type]: { schema: described } } };
}

const body = (type: string, schema: z.ZodType): object => ({
  required: true,
  ...content(type, schema),
});
const json = (schema: z.ZodType): object => body('application/json', schema);
const form = (shape: z.ZodRawShape): object =>
  body('application/x-www-form-urlencoded', z.object(shape));
const file = (description: string, type = 'application/octet-stream'): object => ({
  description,
  content: { [type]: {} },
});
const parameters = (place: string, ...names: string[]): object[] =>
  names.map((name) => ({ name, in: place, required: true, schema: { type: 'string' } }));

const SIGNED = parameters('header', 'webhook-id', 'webhook-timestamp', 'webhook-signature');
const DONE = { responses: { 204: { description: 'Done' } } };
const FILE = {
  responses: {
    200: file('The file'),
    206: file('The range that was asked for'),
    304: { description: 'It has not changed' },
  },
};
const optionalText = z.string().optional();
const SENDERS_FIELDS = {
  metadata: optionalText.describe('A JSON object'),
  batchId: optionalText,
  externalId: optionalText,
};
const UPLOAD = {
  requestBody: body(
    'multipart/form-data',
    z.object({ ...SENDERS_FIELDS, file: z.array(z.file()).min(1) }),
  ),
};

const ADDITIONS: Paths = {
  '/api/openapi.json': {
    get: { summary: 'This document', responses: { 200: file('OpenAPI 3.1', 'application/json') } },
  },
  '/api/uploads': { post: UPLOAD },
  '/api/assets/{id}/versions': { post: UPLOAD },
  '/api/assets/{id}/original': { get: FILE },
  '/api/assets/{id}/renditions/{name}': { get: FILE },
  '/api/assets/{id}/purge': { post: DONE },
  '/api/imports/{id}/report.csv': { get: { responses: { 200: file('The report', 'text/csv') } } },
  '/api/assets/{id}/sidecar': {
    get: { responses: { 200: file('The sidecar', 'application/rdf+xml') } },
  },
  '/api/export.zip': { get: { responses: { 200: file('The export', 'application/zip') } } },
  '/api/collections/{id}': { delete: DONE },
  '/api/collections/{id}/assets/{assetId}': { put: DONE, delete: DONE },
  '/api/collections/{id}/remove': { post: DONE },
  '/api/terms/{path}/examples/{assetId}': { put: DONE, delete: DONE },
  '/api/me/password': { post: DONE },
  '/api/shares/{id}': { delete: DONE },
  '/api/tokens/{id}': { delete: DONE },
  '/api/users/{name}': { delete: DONE },
  '/metrics': { get: { responses: { 200: file('The metrics', 'text/plain') } } },
  '/media/{path}': {
    get: {
      responses: {
        200: file('The picture', 'image/*'),
        302: { description: 'The asset has moved' },
        304: FILE.responses[304],
      },
    },
  },
  '/galleries/{key}/{n}': {
    get: { responses: { 200: file('The picture', 'image/*'), 304: FILE.responses[304] } },
  },
  '/webhooks/upload': { post: { parameters: SIGNED, requestBody: json(uploadEventSchema) } },
  '/webhooks/s3': { post: { requestBody: json(z.looseObject({})) } },
  '/steps/files/{token}/{file}': { get: FILE },
  '/steps/callbacks/{token}': {
    post: { requestBody: json(serviceReplySchema), responses: { 202: { description: 'Stored' } } },
  },
  '/content/dam/{folder}.initiateUpload.json': {
    post: {
      summary: 'Begin a direct upload, in parts',
      parameters: parameters('path', 'folder'),
      requestBody: form({
        fileName: z.string(),
        fileSize: z.int(),
        byRules: z.boolean().optional(),
      }),
      responses: {
        201: {
          description: 'Where to put the parts',
          ...content(
            'application/json',
            z.object({
              completeURI: z.string(),
              files: z.array(
                z.object({
                  fileName: z.string(),
                  uploadToken: z.string(),
                  uploadURIs: z.array(z.string()),
                  maxPartSize: z.int(),
                }),
              ),
            }),
          ),
        },
      },
    },
  },
  '/parts/{id}/{index}': {
    put: {
      summary: 'Send one part of a direct upload, to one of its `uploadURIs`',
      security: [],
      parameters: [...parameters('path', 'id', 'index'), ...parameters('query', 'signature')],
      requestBody: file('The part'),
      responses: { 201: { description: 'Stored' } },
    },
  },
  '/content/dam/{folder}.completeUpload.json': {
    post: {
      summary: 'Complete a direct upload',
      parameters: parameters('path', 'folder'),
      requestBody: form({
        uploadToken: z.string(),
        byRules: z.boolean().optional(),
        assetId: optionalText,
        sidecar: optionalText,
        ...SENDERS_FIELDS,
      }),
      responses: {
        200: { description: 'The assets', ...content('application/json', acceptedSchema) },
      },
    },
  },
};

const SENT_BY_MILLRACE = {
  event: {
    post: {
      operationId: 'receiveEvent',
      summary: 'An event, sent to each subscription under `events`',
      security: [],
      parameters: SIGNED,
      requestBody: body('application/cloudevents+json', cloudEventSchema),
      responses: { '2XX': { description: 'Received. Any other answer is retried' } },
    },
  },
  customStep: {
    post: {
      operationId: 'runCustomStep',
      summary: 'A request to a service under `customSteps`',
      security: [],
      parameters: SIGNED,
      requestBody: json(
        z.object({
          step: z.string(),
          asset: assetSchema.omit({ may: true, holds: true, workflowUrl: true }),
          files: z.object({ original: z.url(), preview: z.url().nullable() }),
          callbackUrl: z.url(),
        }),
      ),
      responses: {
        200: { description: 'The result', ...content('application/json', serviceReplySchema) },
        202: { description: 'The result will be posted to `callbackUrl`' },
      },
    },
  },
};

const PROBLEM = {
  description: 'A refusal or a fault, with its cause in `detail`',
  ...content(
    'application/problem+json',
    z.object({ title: z.string(), status: z.int(), detail: z.string() }),
  ),
};

/** `POST /api/assets/{id}/retry` is `postAssetsByIdRetry`. */
function operationIdOf(method: string, path: string): string {
  const words =
    path
      .replace(/^\/api/, '')
      .replaceAll('{', 'by-')
      .match(/[a-z\d]+/gi) ?? [];
  return method + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
}

function completed(generated: Paths): Paths {
  const paths = JSON.parse(
    JSON.stringify(generated)
      .replace('/media/{*}', '/media/{path}')
      .replace('"name":"*"', '"name":"path"'),
  ) as Paths;
  for (const [path, methods] of Object.entries(ADDITIONS)) {
    for (const [method, addition] of Object.entries(methods)) {
      const operations = (paths[path] ??= {});
      operations[method] = { ...operations[method], ...addition };
    }
  }
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      const responses = {
        ...operation.responses,
        default: { $ref: '#/components/responses/Problem' },
      };
      Object.assign(operation, { operationId: operationIdOf(method, path), responses });
    }
  }
  return paths;
}

export const OPENAPI_OPTIONS: FastifyDynamicSwaggerOptions = {
  openapi: {
    openapi: '3.1.0',
    info: { title: 'Millrace', version: VERSION, license: { name: 'MIT', identifier: 'MIT' } },
    servers: [{ url: '/' }],
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: { Problem: PROBLEM as never },
    },
    security: [{ token: [] }],
  },
  transform: jsonSchemaTransform,
  transformObject(input) {
    const document = jsonSchemaTransformObject(input);
    return {
      ...document,
      paths: completed(document.paths as Paths),
      webhooks: SENT_BY_MILLRACE,
    } as typeof document;
  },
};
