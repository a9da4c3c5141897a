import { constants, copyFile } from 'node:fs/promises';
import path from 'node:path';
import mime from 'mime-types';
import type { StepContext } from '../../src/assets/runs/attempt.ts';
import { contentOf, findRendition } from '../../src/assets/records/records.ts';
import { openScratch } from '../../src/platform/scratch.ts';
import type { Reply } from '../../src/processing/steps/reply.ts';
import type { RunStatus } from '../../workflows/contract.ts';
import type { WorkerServices } from '../plumbing/worker-services.ts';
import type { Assignment } from './ask-service.ts';

/** The module gets copies of the files, so that it cannot change what is stored. */
export async function runModule(
  { blobs, catalog, settings, modules }: WorkerServices,
  { record: { version }, signal }: StepContext,
  { name, step, asset }: Assignment,
  apply: (reply: Reply) => Promise<RunStatus>,
): Promise<RunStatus> {
  const scratch = await openScratch(path.join(settings.MILLRACE_DATA, 'tmp'));
  async function copyOf(sha256: string, stem: string, type: string | null): Promise<string> {
    const copy = path.join(scratch.folder, `${stem}.${mime.extension(type ?? '') || 'bin'}`);
    await blobs.withFile(sha256, (file) => copyFile(file, copy, constants.COPYFILE_FICLONE));
    return copy;
  }
  try {
    const preview = await findRendition(catalog.db, version, 'preview');
    const files = {
      original: await copyOf(contentOf(version), 'original', version.type),
      preview: preview ? await copyOf(preview.sha256, 'preview', preview.type) : null,
    };
    const input = { asset, files, options: step.options, scratch: scratch.folder };
    return await apply((await modules.get(name)?.run(input, signal)) ?? {});
  } finally {
    await scratch.remove();
  }
}
