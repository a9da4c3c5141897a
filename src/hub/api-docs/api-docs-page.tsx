import type { ReactNode } from 'react';
import { useGet } from '../api/queries.ts';
import { inWords } from '../ui/format.ts';
import { Page, Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Endpoint } from './endpoint.tsx';
import type { OpenApi } from '../api/openapi.ts';

const DOCUMENT = '/api/openapi.json';

const subjectOf = (path: string): string => path.replace(/^\/(api\/)?/, '').split('/')[0] ?? '';

export function ApiDocsPage(): ReactNode {
  const document = useGet(DOCUMENT);
  const lead = (
    <>
      Send a token as <code>Authorization: Bearer TOKEN</code>. An error has its cause in{' '}
      <code>detail</code>.
    </>
  );
  const download = (
    <a className="button" href={DOCUMENT} download>
      Download OpenAPI
    </a>
  );
  return (
    <Page title="API" lead={lead} actions={download}>
      <Loaded query={document}>{(api) => <Subjects api={api} />}</Loaded>
    </Page>
  );
}

function Subjects({ api }: { api: OpenApi }): ReactNode {
  const endpoints = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, operation })),
  );
  endpoints.sort((one, other) => one.path.localeCompare(other.path));
  const subjects = [...new Set(endpoints.map(({ path }) => subjectOf(path)))];
  return subjects.map((subject) => (
    <Section key={subject} title={inWords(subject.replaceAll('-', ' '))}>
      <div className="endpoints">
        {endpoints
          .filter(({ path }) => subjectOf(path) === subject)
          .map((endpoint) => (
            <Endpoint key={endpoint.method + endpoint.path} api={api} {...endpoint} />
          ))}
      </div>
    </Section>
  ));
}
