import { STATUS_CODES } from 'node:http';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { hideAddresses } from '../assets/access/hide-addresses.ts';
import { Refusal, UnreachableError, type RefusalReason } from '../platform/errors.ts';
import { describeIssue } from '../platform/validation.ts';
import { ClosedError } from '../storage/catalog/closure.ts';

const STATUS: Record<RefusalReason, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  gone: 410,
  precondition: 412,
  'too-large': 413,
  unsupported: 415,
  'too-many': 429,
};

/** Outages of the catalog, by the code that SQLite gives them. */
const OUTAGES: Record<string, string> = {
  SQLITE_FULL: 'The disk that holds the catalog is full. Try again once it has room.',
  SQLITE_BUSY: 'The catalog is locked. Try again.',
};

const DISCARD_MS = 30_000;

const RETRY_AFTER_MS = 5000;

interface Problem {
  status: number;
  detail: string;
}

export function explain(
  error: FastifyError,
  request: FastifyRequest,
): Problem & { headers: Record<string, string | number> } {
  const problem = problemOf(error, request);
  if (problem.status !== 503) return { ...problem, headers: {} };
  const waitMs = (error instanceof UnreachableError && error.retryAfterMs) || RETRY_AFTER_MS;
  return { ...problem, headers: { 'retry-after': Math.ceil(waitMs / 1000) } };
}

function problemOf(error: FastifyError, request: FastifyRequest): Problem {
  if (error instanceof Refusal) return { status: STATUS[error.reason], detail: error.message };
  if (error instanceof UnreachableError)
    return { status: 503, detail: hideAddresses(request.caller, error.message) };
  const outage = OUTAGES[error.code];
  if (outage) return { status: 503, detail: outage };
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    const limit = request.routeOptions.bodyLimit / 1024;
    return { status: 413, detail: `The request's body is over the limit of ${limit} KB.` };
  }
  if (error.validation) {
    const problems = error.validation.map(({ instancePath, message = 'is not valid' }) =>
      describeIssue({ path: instancePath.split('/').filter(Boolean), message }),
    );
    return { status: 400, detail: problems.join('; ') };
  }
  const { statusCode = 500, message } = error;
  if (statusCode < 500) return { status: statusCode, detail: message };
  return { status: 500, detail: 'The server could not do this. Its log says why; try again.' };
}

/**
 * Drains the request body. A client that is cut off while still sending would see a connection
 * reset instead of the error response.
 */
function discardRest({ raw }: FastifyRequest, reply: FastifyReply): void {
  reply.removeHeader('connection');
  raw.unpipe().resume();
  if (!raw.complete) setTimeout(() => raw.complete || raw.destroy(), DISCARD_MS).unref();
}

/** Answers every error as `application/problem+json`. */
export function sendProblem(
  error: FastifyError,
  request: FastifyRequest,
  reply: FastifyReply,
): void {
  const { status, detail, headers } = explain(error, request);
  if (status >= 500 && !(error instanceof ClosedError))
    request.log.error({ err: error, route: request.routeOptions.url }, 'Failed');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  discardRest(request, reply);
  reply
    .status(status)
    .headers(headers)
    .type('application/problem+json')
    .send(JSON.stringify({ title: STATUS_CODES[status], status, detail }));
}

/** Plain words in place of zod's, which quote patterns and operators. A schema's own message comes first. */
export function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  const unit = issue.origin === 'string' ? ' characters' : issue.origin === 'array' ? ' items' : '';
  if (issue.code === 'invalid_format' && issue.format === 'regex')
    return 'it is not in the form that is expected';
  if (issue.code === 'too_big' && issue.inclusive)
    return `expected at most ${issue.maximum}${unit}`;
  if (issue.code !== 'too_small' || !issue.inclusive) return undefined;
  return unit && issue.minimum === 1
    ? 'it must not be empty'
    : `expected at least ${issue.minimum}${unit}`;
}
