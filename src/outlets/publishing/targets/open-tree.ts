import type { TreeConfig } from '../config.ts';
import type { Tree } from './file-tree.ts';
import { folderTree } from './folder.ts';

export async function openTree(config: TreeConfig): Promise<Tree> {
  switch (config.type) {
    case 'folder':
      return folderTree(config.path);
    case 's3':
      return (await import('./bucket.ts')).bucketTree(config);
  }
}
