import type { Method, ReplyTo } from './routes.ts';

export const UNREACHABLE = 'Millrace did not answer. Check your connection, and try again.';

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

let csrfToken = '';

export function csrfHeaders(): Record<string, string> {
  return { 'x-csrf-token': csrfToken };
}

/** Programs need the ids in the server's messages. People do not. */
const ID = / ?["(]?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}[")]?/g;

/** Where a refused value stands in a request, such as `folders.0: ` or `edit.addTags[2]: `. */
const PLACE = /(?<=^|; )[a-z]\w*(\.\w+|\[[^\]]*\])*(?=: )/g;

function fieldAt(place: string): string {
  const name = place.match(/[a-z]\w*/gi)?.at(-1) ?? place;
  const words = name.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function textIn(body: unknown, name: string): string | undefined {
  const value: unknown = body instanceof Object ? Reflect.get(body, name) : undefined;
  return typeof value === 'string' ? value : undefined;
}

/** A proxy's error page is not `application/problem+json`, so `detail` may be missing. */
export function errorFrom(status: number, body: unknown): ApiError {
  const detail = textIn(body, 'detail')?.replace(ID, '');
  if (!detail) return new ApiError(status, `The server answered ${status}. Try again in a moment.`);
  return new ApiError(status, status === 400 ? detail.replace(PLACE, fieldAt) : detail);
}

/** Whether the server says that the thing is not there, or is not for this person. */
export function isGone(error: Error | null): boolean {
  return error instanceof ApiError && [403, 404, 410].includes(error.status);
}

export async function request<Verb extends Method, Url extends string>(
  method: Verb,
  url: Url,
  json?: unknown,
): Promise<ReplyTo<`${Verb} ${Url}`>> {
  const response = await fetch(url, {
    method,
    body: JSON.stringify(json),
    headers: {
      ...csrfHeaders(),
      ...(json !== undefined && { 'content-type': 'application/json' }),
    },
  }).catch(() => {
    throw new ApiError(0, UNREACHABLE);
  });
  const isJson = response.headers.get('content-type')?.includes('json') && response.status !== 204;
  const body: unknown = isJson ? await response.json() : undefined;
  if (!response.ok) throw errorFrom(response.status, body);
  if (url.startsWith('/auth/')) csrfToken = textIn(body, 'csrfToken') ?? '';
  return body as ReplyTo<`${Verb} ${Url}`>;
}
