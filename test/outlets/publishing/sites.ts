import { existsSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { picture } from '../../support/pictures.ts';

export const photo = await picture({ width: 400, height: 200 });

/** Ways to publish from an installation, and to look at the targets in its folder. */
export function publishingOf(millrace) {
  const at = (...levels) => path.join(millrace.folder, ...levels);

  function filesIn(target, containing = '') {
    const entries = existsSync(at(target))
      ? readdirSync(at(target), { recursive: true, withFileTypes: true })
      : [];
    return entries
      .filter((entry) => entry.isFile())
      .map((entry) => path.relative(at(target), path.join(entry.parentPath, entry.name)))
      .filter((name) => name.includes(containing))
      .sort();
  }

  const holds = (target, containing, names) =>
    millrace.until(
      `${target} to hold ${names}`,
      () => filesIn(target, containing).join() === names.join(),
    );

  async function approved(name, metadata, bytes = photo) {
    const asset = await millrace.when(
      await millrace.upload(name, bytes, { metadata, externalId: name }),
      'awaiting_approval',
    );
    await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
    return asset;
  }

  const media = (route, headers) =>
    millrace.request('GET', `/media${route}`, { token: null, headers });

  return { at, filesIn, holds, approved, media };
}

/** Makes a file's folder unusable, even for root, and gives a function that mends it. */
export function obstruct(file) {
  const folder = path.dirname(file);
  renameSync(folder, `${folder}.aside`);
  symlinkSync(folder, folder);
  return () => {
    // Renaming the link into place leaves no moment at which the files seem to be gone.
    symlinkSync(`${folder}.aside`, `${folder}.mended`);
    renameSync(`${folder}.mended`, folder);
  };
}
