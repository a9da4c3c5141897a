import type { ServerContext } from '../../src/http/app.ts';
import { createServer } from '../../src/http/server.ts';
import { createLogger } from '../../src/platform/log.ts';
import { readSettings } from '../../src/platform/settings.ts';
import { sectionsSchema } from '../../src/runtime/config/schema.ts';
import { code, prose, table } from './markdown.ts';

interface Shape {
  properties?: Record<string, Shape>;
  anyOf?: Shape[];
  enum?: string[];
  default?: string | number | boolean;
}

interface Operation {
  summary?: string;
  parameters?: { name: string; in: string; description?: string; schema: Shape }[];
  requestBody?: { content: Record<string, { schema?: Shape }> };
}

type Paths = Record<string, Record<string, Operation>>;

/** The routes for Adobe's events exist only with these settings. */
const AEM = {
  author: 'https://aem.example',
  auth: { bearer: 'none' },
  events: { clientId: 'none' },
};

/** The server answers no request here, so it needs no catalog, storage or Temporal. */
async function openApiPaths(): Promise<Paths> {
  const app = await createServer({
    log: createLogger('reference', 'silent'),
    settings: readSettings({}),
    config: sectionsSchema('.').parse({ aem: AEM }),
    catalog: {},
    secrets: {},
  } as unknown as ServerContext);
  await app.ready();
  const { paths } = app.swagger();
  await app.close();
  return paths as Paths;
}

function fieldsOf({ properties = {}, anyOf = [] }: Shape = {}): string[] {
  return [...Object.keys(properties), ...anyOf.flatMap((it) => fieldsOf(it))];
}

function queryOf({ parameters = [] }: Operation = {}): NonNullable<Operation['parameters']> {
  return parameters.filter((it) => it.in === 'query');
}

function inputOf(operation: Operation, filters: string[]): string {
  const query = queryOf(operation).map(({ name }) => name);
  const isSearch = query.includes('q');
  const bodies = Object.values(operation.requestBody?.content ?? {});
  return [
    ...(isSearch ? ['[filters](#filters)'] : []),
    ...query.filter((name) => !(isSearch && filters.includes(name))).map((it) => code(`?${it}`)),
    ...new Set(bodies.flatMap(({ schema }) => fieldsOf(schema)).map(code)),
  ].join(', ');
}

export async function routesPage(): Promise<string[]> {
  const paths = await openApiPaths();
  const search = queryOf(paths['/api/assets']?.get);
  const filters = search.map(({ name }) => name);
  const rows = Object.keys(paths)
    .sort()
    .flatMap((path) =>
      Object.entries(paths[path] ?? {}).map(([method, operation]) => [
        code(`${method.toUpperCase()} ${path}`),
        prose(operation.summary ?? ''),
        inputOf(operation, filters),
      ]),
    );
  return [
    '# Routes',
    '[Commands, the API and events](../api.md#the-api) says what all routes have in common. A name ' +
      'that starts with `?` is a query parameter, and any other is a field of the body. ' +
      '`GET /api/openapi.json` describes each field and each reply.',
    table(['Route', 'Does', 'Takes'], rows),
    '## Filters',
    'These are the parameters of `GET /api/assets`. Those for order and paging apply only to a ' +
      'list. [Searching](../search.md) has examples.',
    table(
      ['Parameter', 'Values', 'Default', 'Meaning'],
      search.map(({ name, description = '', schema }) => [
        code(name),
        (schema.enum ?? []).map(code).join(', '),
        schema.default === undefined ? '' : code(String(schema.default)),
        prose(description),
      ]),
    ),
  ];
}
