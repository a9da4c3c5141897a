import type { TargetConfig } from '../config.ts';
import { fileTreeTarget } from './file-tree.ts';
import { folderTree } from './folder.ts';
import type { Target } from './target.ts';

export async function createTarget(config: TargetConfig): Promise<Target> {
  switch (config.type) {
    case 'folder':
      return fileTreeTarget(folderTree(config.path), config);
    case 's3':
      return fileTreeTarget(
        (await import('./bucket.ts')).bucketTree(config.bucket, config.prefix),
        config,
      );
  }
}
