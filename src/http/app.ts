import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import type { Caller, Role } from '../assets/access/caller.ts';
import type { PictureSearch } from '../assets/search/pictures/picture-search.ts';
import type { Learner } from '../assets/teaching/learner.ts';
import { PublicFiles } from '../outlets/public-files.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { Temporal } from '../platform/temporal/connection.ts';
import type { Services } from '../runtime/services.ts';

/** What routes work with. */
export interface ServerContext extends Services {
  secrets: Secrets;
  temporal: Temporal;
  pictures: PictureSearch;
  learner: Learner;
  publicFiles: PublicFiles;
}

/** A group of routes, as Fastify registers it. */
export type Routes = (app: Parameters<FastifyPluginCallbackZod>[0], context: ServerContext) => void;

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller;
  }
  interface FastifyContextConfig {
    /** The lowest role that may call an `/api` route. */
    allow?: Role;
    /** Lets viewers and contributors call it while a restored catalog is closed. */
    whileClosed?: true;
  }
}
