import { useState, type ReactNode } from 'react';
import {
  objectIn,
  schemaOf,
  typeOf,
  type OpenApi,
  type Operation,
  type Schema,
} from '../api/openapi.ts';

const TONES: Record<string, string> = { get: 'info', post: 'good', delete: 'bad' };
const DEEPEST = 4;

export function Endpoint({
  api,
  method,
  path,
  operation,
}: {
  api: OpenApi;
  method: string;
  path: string;
  operation: Operation;
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { parameters = [], requestBody, responses = {} } = operation;
  const asObject: Schema = {
    properties: Object.fromEntries(
      parameters.map(({ name, schema, description }) => [name, { description, ...schema }]),
    ),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  };
  const parts = [
    { title: 'Parameters', schema: parameters.length > 0 ? asObject : undefined },
    { title: 'Body', schema: schemaOf(requestBody) },
    ...Object.entries(responses).map(([status, body]) => ({
      title: `Reply ${status}`,
      schema: schemaOf(body),
    })),
  ].filter(({ schema }) => objectIn(api, schema));

  return (
    <details className="endpoint" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className={`badge ${TONES[method] ?? 'warn'}`}>{method.toUpperCase()}</span>
        <code>{path}</code>
        <span className="muted">{operation.summary}</span>
      </summary>
      {isOpen && (
        <div className="stack">
          {operation.description && <p>{operation.description}</p>}
          {parts.length === 0 && <p className="muted">It has no documented fields.</p>}
          {parts.map(({ title, schema }) => (
            <div key={title}>
              <h3>{title}</h3>
              <Properties api={api} schema={schema} depth={1} />
            </div>
          ))}
        </div>
      )}
    </details>
  );
}

function Properties({
  api,
  schema,
  depth,
}: {
  api: OpenApi;
  schema?: Schema;
  depth: number;
}): ReactNode {
  const object = objectIn(api, schema);
  if (!object || depth > DEEPEST) return null;
  return (
    <ul className="properties">
      {Object.entries(object.properties ?? {}).map(([name, property]) => (
        <li key={name}>
          <code>{name}</code>{' '}
          <small>
            {typeOf(property)}
            {!object.required?.includes(name) && ', optional'}
          </small>{' '}
          {property.description}
          <Properties api={api} schema={property} depth={depth + 1} />
        </li>
      ))}
    </ul>
  );
}
