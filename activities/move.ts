import { contentOf, updateVersion } from '../src/catalog/records.ts';
import { folderFor } from '../src/filing/folder-for.ts';
import { candidatePaths } from '../src/filing/names.ts';
import { movePath } from '../src/filing/paths.ts';
import { detectType } from '../src/media/detect-type.ts';
import { statedFactsOf } from '../src/metadata/layers.ts';
import type { StepWork } from './run-step.ts';

export const move: StepWork = async ({ blobs, config }, { record, commit }) => {
  const { name, assetId } = record.version;
  const { type, extensions } = await blobs.withFile(contentOf(record.version), (file) =>
    detectType(file, name),
  );
  const folder = folderFor(config, record.asset, record.version.folder, {
    ...statedFactsOf(record),
    type,
  });

  return commit(async (tx, current) => {
    await updateVersion(tx, current, { type });
    await movePath(
      tx,
      current.asset,
      candidatePaths(folder, record.asset.placement?.name ?? name, extensions, assetId),
    );
  });
};
