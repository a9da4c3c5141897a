import { serve } from '../../platform/isolation/serve.ts';
import type { Settings } from '../../platform/settings.ts';
import type { Catalog } from '../../storage/catalog/catalog.ts';
import { openCatalog } from '../../storage/catalog/open-catalog.ts';
import { learn } from './learn.ts';

// This child process fits lessons, so that no server or worker is blocked meanwhile.

let catalog: Catalog | undefined;

const service = {
  async learn(input: { settings: Settings; model: string; longestMs: number }): Promise<boolean> {
    return learn((catalog ??= await openCatalog(input.settings)), input.model, input.longestMs);
  },
};

export type LearningService = typeof service;

serve(service);
