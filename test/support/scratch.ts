import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll } from '@jest/globals';

const folders = [];

/** Functions that stop whatever still writes to the folders. */
export const beforeRemoval = [];

afterAll(async () => {
  await Promise.all(beforeRemoval.map((stop) => stop()));
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

/** An empty folder that is removed when the test file ends. */
export function scratchFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), 'millrace-test-'));
  folders.push(folder);
  return folder;
}
