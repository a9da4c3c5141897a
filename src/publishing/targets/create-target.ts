import type { Author } from '../../aem/author.ts';
import { aemTarget } from '../../aem/publishing/aem-target.ts';
import { PermanentError } from '../../errors.ts';
import type { TargetConfig } from '../config.ts';
import { fileTreeTarget } from './file-tree.ts';
import { folderTree } from './folder.ts';
import type { Target } from './target.ts';

export async function createTarget(config: TargetConfig, author?: Author): Promise<Target> {
  switch (config.type) {
    case 'folder':
      return fileTreeTarget(folderTree(config.path), config);
    case 'aem':
      if (!author) throw new PermanentError('A target of type aem needs the section aem.');
      return aemTarget(author, config);
    case 's3':
      return fileTreeTarget(
        (await import('./bucket.ts')).bucketTree(config.bucket, config.prefix),
        config,
      );
  }
}
