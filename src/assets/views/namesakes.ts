import path from 'node:path/posix';
import mime from 'mime-types';
import { z } from 'zod';
import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import { foldCase } from '../../processing/rules/fold-case.ts';
import type { Caller } from '../access/caller.ts';
import { folderFor } from '../filing/folder-for.ts';
import { findAssets } from '../search/find-assets.ts';
import type { Services } from '../services.ts';
import { assetSchema, type AssetView } from './asset-schema.ts';
import { describeAssets } from './describe-assets.ts';

const MOST_CANDIDATES = 12;

export const namesakesSchema = z.object({
  name: z.string(),
  candidates: z.array(assetSchema),
  id: z
    .string()
    .nullable()
    .describe("The caller's own, if that is the only one which fits the metadata"),
});
export type Namesakes = z.output<typeof namesakesSchema>;

const stemOf = (name: string): string => name.replace(/\.[^.]{1,5}$/, '');

/** A name whose extension was wrong, or has been corrected, is still the same name. */
function isCalled(name: string, asset: AssetView): boolean {
  const isSameType = mime.lookup(name) === asset.type || foldCase(name) === foldCase(asset.name);
  return isSameType && foldCase(stemOf(name)) === foldCase(stemOf(asset.name));
}

/**
 * For each file name, finds the assets of that name in the folder where such an upload would be filed,
 * provided that the caller may add a version to them.
 */
export async function findNamesakes(
  services: Services,
  caller: Caller,
  names: string[],
  metadata: Metadata,
): Promise<Namesakes[]> {
  const { catalog, config } = services;
  const fields = config.hub.uploadForm.filter(({ type }) => type === 'text');
  const valueOf = (from: object, field: string): string =>
    foldCase(textsOf(fieldValue(from as Metadata, field)).join());
  const agrees = (asset: AssetView): boolean =>
    fields.every(({ name }) => valueOf(asset.metadata, name) === valueOf(metadata, name));

  const found: Namesakes[] = [];
  for (const name of new Set(names)) {
    const facts = { name, type: mime.lookup(name) || null, metadata };
    const folder = folderFor(config, { space: '', allowedFolders: caller.folders }, null, facts);
    const filter = {
      folder,
      q: `"${stemOf(name)
        .replace(/["“”„«»]/g, ' ')
        .slice(0, 400)}"`,
    };
    const candidates = new Map<string, AssetView>();
    // The caller's own are looked for separately, so that other people's cannot crowd them out.
    for (const mine of [true, false]) {
      const { assets } = await findAssets(
        catalog,
        { ...filter, mine },
        { limit: 50, countTo: 0 },
        caller,
      );
      for (const asset of await describeAssets(services, assets, caller)) {
        if (
          asset.actions.includes('sendVersion') &&
          path.dirname(asset.path ?? '') === folder &&
          isCalled(name, asset)
        )
          candidates.set(asset.id, asset);
      }
    }
    const [likely, another] = [...candidates.values()].filter(
      (asset) => asset.uploadedBy === caller.name && agrees(asset),
    );
    if (candidates.size > 0)
      found.push({
        name,
        candidates: [...candidates.values()].slice(0, MOST_CANDIDATES),
        id: likely && !another ? likely.id : null,
      });
  }
  return found;
}
