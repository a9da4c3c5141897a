import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import type { Metadata } from '../../../platform/metadata.ts';
import type { TreeFile } from './file-tree.ts';

export function jsonFile(path: string, content: Metadata): TreeFile {
  const json = Buffer.from(`${JSON.stringify(content, null, 2)}\n`);
  return {
    path,
    type: 'application/json',
    sha256: hash('sha256', json),
    open: () => Promise.resolve(Readable.from([json])),
  };
}
