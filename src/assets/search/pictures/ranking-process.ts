import { serve } from '../../../platform/isolation/serve.ts';
import type { Settings } from '../../../platform/settings.ts';
import type { Catalog } from '../../../storage/catalog/catalog.ts';
import { openCatalog } from '../../../storage/catalog/open-catalog.ts';
import { LoadedVectors } from './loaded-vectors.ts';
import { rankPictures, type Ranking, type RankRequest } from './rank.ts';
import { loadNativeScan, plainScan } from './scan.ts';

// This child process holds the embeddings and compares them, so the server is not blocked.

let catalog: Catalog | undefined;
let vectors: LoadedVectors | undefined;

const service = {
  async rank({
    settings,
    request,
  }: {
    settings: Settings;
    request: RankRequest;
  }): Promise<Ranking> {
    catalog ??= await openCatalog(settings);
    vectors ??= new LoadedVectors(catalog, (await loadNativeScan()) ?? plainScan);
    return rankPictures(catalog, vectors, request);
  },
};

export type RankingService = typeof service;

serve(service);
