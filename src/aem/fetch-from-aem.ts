import type { RunStatus } from '../../workflows/contract.ts';
import { forgetAnnounced } from '../assets/intake/announcements.ts';
import { withinLimit } from '../assets/intake/limits.ts';
import type { StepContext } from '../assets/runs/attempt.ts';
import { PermanentError } from '../platform/errors.ts';
import type { Consume } from '../processing/fetching/locations.ts';
import { extensionOf } from '../processing/media/detect-type.ts';
import { unlessErrorPage } from '../processing/media/error-page.ts';
import { claimsSignature } from '../processing/media/known-types.ts';
import type { StagedBlob } from '../storage/blobs/blobs.ts';
import type { Author } from './author.ts';
import { fetchOriginal, noteOriginal } from './fetch-original.ts';
import type { Services } from './services.ts';

/** Fetches the original that AEM has announced, unless there is nothing new to take. */
export function fetchFromAem(
  services: Services & { author: Author | undefined },
  { record, signal, attempt, commit }: StepContext,
): Promise<RunStatus> {
  return services.blobs.staging(async (stage) => {
    const { author, catalog, config } = services;
    if (!author) throw new PermanentError('This asset is in AEM, and there is no section aem.');
    const maxBytes = config.limits.fileSize;
    const { name } = record.version;
    // AEM holds text of every kind, so text is an error page only where the name rules it out.
    const expected = { subject: `AEM, asked for ${name},`, names: [name], earlierType: null };
    const isBinary = claimsSignature(extensionOf(name));
    const keep: Consume<StagedBlob> = (body) =>
      stage(withinLimit(isBinary ? unlessErrorPage(body, expected) : body, name, maxBytes));
    const original = await fetchOriginal(author, catalog.db, record, (path) =>
      author.readOriginal(path, { maxBytes, signal }, keep),
    );
    if (!original) return forgetAnnounced(services, attempt);
    return commit(async (tx) => {
      await noteOriginal(tx, config, record.asset.id, original);
      return { fetched: { file: original.content } };
    });
  });
}
