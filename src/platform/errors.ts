/**
 * An error's class decides what happens next. In a step, a `PermanentError` fails the asset at
 * once, an `UnreachableError` is retried for an hour, and any other error is retried a few times.
 */

/** Trying again cannot help: the input or the configuration has to change. */
export class PermanentError extends Error {
  override name = 'PermanentError';
}

/** A service that the work depends on is down or busy, through no fault of the asset. */
export class UnreachableError extends Error {
  override name = 'UnreachableError';
  /** How long the service asked us to wait before retrying, if it said. */
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: ErrorOptions & { retryAfterMs?: number } = {}) {
    super(message, options);
    this.retryAfterMs = options.retryAfterMs;
  }
}

export type RefusalReason =
  | 'invalid'
  | 'unauthenticated'
  | 'forbidden'
  | 'not-found'
  | 'conflict'
  | 'gone'
  | 'precondition'
  | 'too-large'
  | 'too-many'
  | 'unsupported';

/**
 * A rejected request. The caller sees the message, so it names the thing, the cause and the remedy.
 */
export class Refusal extends PermanentError {
  override name = 'Refusal';
  readonly reason: RefusalReason;

  constructor(reason: RefusalReason, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

/**
 * Thrown when an attempt resumes after timing out, and finds that a newer attempt has taken over.
 */
export class SupersededError extends Error {
  override name = 'SupersededError';

  constructor() {
    super('A newer attempt has taken over.');
  }
}

export type ErrorType =
  'PermanentError' | 'ServiceUnreachable' | 'AttemptSuperseded' | 'UnexpectedError';

/** The kind of an error, as the Temporal Web UI names it. */
export function typeOf(error: unknown): ErrorType {
  if (error instanceof PermanentError) return 'PermanentError';
  if (error instanceof SupersededError) return 'AttemptSuperseded';
  return error instanceof UnreachableError ? 'ServiceUnreachable' : 'UnexpectedError';
}

/**
 * The stack of an error and of its causes. Their other properties may hold secrets, so are left
 * out.
 */
export function stackOf(error: unknown): string | undefined {
  const [stack, cause] = [property(error, 'stack'), property(error, 'cause')];
  if (typeof stack !== 'string') return undefined;
  const ofCause = stackOf(cause);
  return ofCause ? `${stack}\nCaused by: ${ofCause}` : stack;
}

function property(error: unknown, name: string): unknown {
  return typeof error === 'object' && error !== null ? Reflect.get(error, name) : undefined;
}

export function messageOf(error: unknown): string {
  const message = property(error, 'message');
  return typeof message === 'string' && message !== '' ? message : (codeOf(error) ?? String(error));
}

/** The first `code`, such as `ECONNREFUSED`, on the error or its causes. */
export function codeOf(error: unknown): string | undefined {
  const code = property(error, 'code');
  if (typeof code === 'string') return code;
  const cause = property(error, 'cause');
  return cause === undefined ? undefined : codeOf(cause);
}

/** Why a file could not be opened, in words that follow its name. */
export function whyUnreadable(error: unknown): string {
  const code = codeOf(error);
  return code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`;
}

/** Node.js puts a file's path in single quotes, and so do Millrace's own messages about a server's disk. */
export const QUOTED_PATH = /'(?:\/|[A-Z]:\\|\\\\).*?'(?=[\s.,:;)]|$)/g;
