import { writeFile } from 'node:fs/promises';
import { PictureSearch } from '../assets/search/pictures/picture-search.ts';
import { Learner } from '../assets/teaching/learner.ts';
import { PublicFiles } from '../outlets/public-files.ts';
import { requireFreePort } from '../platform/ports.ts';
import { obtainSecrets, type Secrets } from '../platform/secrets.ts';
import { localUrl, urlFile } from '../platform/settings.ts';
import { Temporal } from '../platform/temporal/connection.ts';
import { startServerLoops } from '../runtime/loops.ts';
import type { Services } from '../runtime/services.ts';
import { createServer } from './server.ts';

/** How long requests under way may go on after a request to stop. */
const DRAIN_MS = 20_000;

export interface RunningServer {
  url: string;
  secrets: Secrets;
  stop(): Promise<void>;
}

/** The server role: the API, and the loops that keep Temporal in step with the catalog. */
export async function startServer(services: Services): Promise<RunningServer> {
  const { settings } = services;
  const { MILLRACE_HOST: host, MILLRACE_PORT: port } = settings;
  await requireFreePort(host, port, 'MILLRACE_PORT');
  const secrets = await obtainSecrets(settings);
  const temporal = new Temporal(settings);
  const loops = await startServerLoops(services, temporal);
  const pictures = new PictureSearch(services);
  const learner = new Learner(services);
  const publicFiles = new PublicFiles(services);
  const app = await createServer({
    ...services,
    secrets,
    temporal,
    pictures,
    learner,
    publicFiles,
  });
  await app.listen({ host, port });
  const url = localUrl(settings);
  await writeFile(urlFile(settings), url);

  return {
    url,
    secrets,
    async stop(): Promise<void> {
      const impatience = setTimeout(() => app.server.closeAllConnections(), DRAIN_MS);
      await app.close();
      clearTimeout(impatience);
      await loops.stop();
      await Promise.all([temporal.close(), pictures.close(), learner.close(), publicFiles.close()]);
    },
  };
}
