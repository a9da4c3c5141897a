import { createHash } from 'node:crypto';
import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Metadata } from '../../platform/metadata.ts';
import type { Step, StepAsset } from './define-step.ts';
import { moduleReplySchema, readReply, type Reply } from './reply.ts';

const NOT_YET = {
  externalId: null,
  feed: null,
  error: null,
  duplicateOf: null,
  nearDuplicateOf: null,
  taggedBy: null,
  quality: { sharpness: null, whiteBackground: null, watermark: null, matchesTitle: null },
  failedChecks: [],
  approvalsNeeded: null,
  stage: null,
  withdrawal: null,
  live: null,
  incoming: null,
  uploadedBy: null,
  deletedAt: null,
};

/**
 * Runs a step on a file, as it would run after `enrich`, with no server. It checks the result as a
 * worker does. A rendition that the step wrote to a file is returned as `data`.
 */
export async function testStep(
  step: Step,
  file: string,
  { metadata = {}, options = {} }: { metadata?: Metadata; options?: Metadata } = {},
): Promise<Reply> {
  // These are loaded late, so that a program that only uses the client starts quickly.
  const { detectType } = await import('../media/detect-type.ts');
  const { createMediaReader, mediaConfigSchema } = await import('../media/media-reader.ts');
  const { DEFAULT_RENDITIONS: renditions } = await import('../media/rendition-profile.ts');

  const name = path.basename(file);
  const { type, extensions } = await detectType(file, name);
  const reader = createMediaReader(mediaConfigSchema.parse({ parallelism: 1 }));
  const read = await reader.describe(file, { type, renditions }).finally(() => reader.close());
  const [bytes, time] = [await readFile(file), new Date().toISOString()];
  const asset: StepAsset = {
    ...NOT_YET,
    ...{
      id: 'test',
      batchId: 'test',
      workflowId: 'test',
      version: 1,
      revision: 1,
      review: 1,
      status: 'processing',
      availability: 'unapproved',
      proposal: null,
    },
    ...{
      name,
      path: `/${name}`,
      type,
      bytes: bytes.length,
      width: read.width,
      height: read.height,
    },
    ...{
      tags: [],
      terms: [],
      unmappedTags: [],
      galleries: [],
      steps: [],
      stages: [],
      decisions: [],
    },
    sha256: createHash('sha256').update(bytes).digest('hex'),
    metadata: { ...read.properties, ...read.embedded, ...metadata },
    renditions: read.renditions.map(({ data, ...rest }) => ({ ...rest, bytes: data.length })),
    warnings: read.warnings,
    createdAt: time,
    updatedAt: time,
  };

  const scratch = await mkdtemp(path.join(tmpdir(), 'millrace-step-'));
  try {
    const preview = read.renditions.find((each) => each.name === 'preview');
    const files = {
      original: path.join(scratch, `original.${extensions[0]}`),
      preview: preview ? path.join(scratch, 'preview.jpg') : null,
    };
    await copyFile(file, files.original);
    if (preview && files.preview) await writeFile(files.preview, preview.data);
    const reply = readReply(moduleReplySchema, await step({ asset, files, options, scratch }));
    const made = reply.renditions ?? {};
    for (const [key, source] of Object.entries(made)) {
      if ('file' in source) made[key] = { data: await readFile(source.file) };
    }
    return reply;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
