import { writeFile } from 'node:fs/promises';
import { installedFile } from '../src/platform/installation.ts';
import { referencePages } from './reference/pages.ts';

for (const [file, text] of Object.entries(await referencePages()))
  await writeFile(installedFile(file), text);
