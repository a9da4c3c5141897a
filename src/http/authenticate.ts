import type { FastifyRequest } from 'fastify';
import { identify, type Caller } from '../access/tokens.ts';
import { Refusal } from '../errors.ts';
import type { ServerContext } from './app.ts';

export async function callerOf(request: FastifyRequest, context: ServerContext): Promise<Caller> {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (!token) throw new Refusal('unauthenticated', 'Send a token, as Authorization: Bearer TOKEN.');
  const caller = await identify(context.catalog.db, context.secrets.adminToken, token);
  if (!caller) throw new Refusal('unauthenticated', 'This token is unknown or has been revoked.');
  return caller;
}

export async function authorise(request: FastifyRequest, context: ServerContext): Promise<void> {
  const caller = await callerOf(request, context);
  if (caller.role !== 'admin' && caller.role !== request.routeOptions.config.allow) {
    throw new Refusal('forbidden', 'This needs the admin token.');
  }
  request.caller = caller;
}
