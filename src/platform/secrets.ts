import { randomBytes, randomUUID } from 'node:crypto';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { codeOf, PermanentError } from './errors.ts';
import type { Settings } from './settings.ts';

export interface Secrets {
  adminToken: string;
  webhookSecret: string;
}

/** The file in the data folder that holds each secret, unless its variable is set. */
export const SECRET_FILES = {
  MILLRACE_ADMIN_TOKEN: 'admin-token',
  MILLRACE_WEBHOOK_SECRET: 'webhook-secret',
} as const;

export function newToken(): string {
  return `mr_${randomBytes(24).toString('base64url')}`;
}

/** From the environment, or else generated once and kept in the data folder. */
export async function obtainSecrets(settings: Settings): Promise<Secrets> {
  const folder = settings.MILLRACE_DATA;
  return {
    adminToken:
      settings.MILLRACE_ADMIN_TOKEN ??
      (await generatedOnce(folder, SECRET_FILES.MILLRACE_ADMIN_TOKEN, newToken())),
    webhookSecret:
      settings.MILLRACE_WEBHOOK_SECRET ??
      (await generatedOnce(
        folder,
        SECRET_FILES.MILLRACE_WEBHOOK_SECRET,
        `whsec_${randomBytes(32).toString('base64')}`,
      )),
  };
}

/** The admin token of the instance in this data folder, for commands on the same machine. */
export async function findAdminToken(settings: Settings): Promise<string | undefined> {
  const file = path.join(settings.MILLRACE_DATA, SECRET_FILES.MILLRACE_ADMIN_TOKEN);
  return settings.MILLRACE_ADMIN_TOKEN ?? read(file).catch(() => undefined);
}

/**
 * Writes a draft file and hard-links it into place, so that processes that start at the same time
 * all end up with the same value.
 */
async function generatedOnce(folder: string, name: string, fresh: string): Promise<string> {
  const file = path.join(folder, name);
  const draft = `${file}.${randomUUID()}`;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, `${fresh}\n`, { mode: 0o600, flush: true });
    await link(draft, file);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST' && codeOf(error) !== 'ENOSPC') throw error;
  } finally {
    await rm(draft, { force: true });
  }
  return read(file);
}

async function read(file: string): Promise<string> {
  const secret = (await readFile(file, 'utf8')).trim();
  if (secret === '') throw new Error(`${file} is empty. Remove it to have a new secret generated.`);
  return secret;
}

/**
 * Servers that share a catalog must be given the same secrets. Otherwise each would generate its
 * own, and a caller's secret would work on only one of them.
 */
export function requireSharedSecrets(settings: Settings): void {
  if (settings.MILLRACE_ADMIN_TOKEN && settings.MILLRACE_WEBHOOK_SECRET) return;
  throw new PermanentError(
    'With DATABASE_URL, give every server the same MILLRACE_ADMIN_TOKEN (a long random text) and ' +
      'MILLRACE_WEBHOOK_SECRET (whsec_ followed by the output of `openssl rand -base64 32`).',
  );
}
