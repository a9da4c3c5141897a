import type { FastifyReply, FastifyRequest } from 'fastify';
import { cachingHeaders } from '../outlets/delivery/cdn.ts';
import type { Delivery, PictureRequest } from '../outlets/delivery/delivery.ts';
import type { PictureParameters } from '../outlets/delivery/parameters.ts';
import type { Waiter } from '../outlets/delivery/resize-queue.ts';
import { Refusal } from '../platform/errors.ts';

/** Sends the picture of the asset that `find` gives, or returns false if it gives none. */
export async function sendPicture(
  request: FastifyRequest & { query: PictureParameters },
  reply: FastifyReply,
  delivery: Delivery,
  find: PictureRequest['find'],
): Promise<boolean> {
  const { accept = '', 'if-none-match': known = '' } = request.headers;
  const waiter = (): Waiter => ({ client: request.ip, signal: whenLeft(reply) });
  const picture = await delivery.picture({
    find,
    parameters: request.query,
    accept,
    known,
    waiter,
  });
  if (!picture) return false;
  const { etag, type, data } = picture;
  reply.headers(cachingHeaders(delivery.config, picture)).headers({ etag, vary: 'accept' });
  if (data) reply.type(type).send(data);
  else reply.status(304).send();
  return true;
}

function whenLeft({ raw, request }: FastifyReply): AbortSignal {
  const leaving = new AbortController();
  const leave = (): void => leaving.abort(new Refusal('gone', 'The client has left.'));
  if (request.socket.destroyed) leave();
  else raw.once('close', () => raw.writableEnded || leave());
  return leaving.signal;
}
