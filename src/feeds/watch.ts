import { stat } from 'node:fs/promises';
import { readMarker, writeMarker } from '../catalog/markers.ts';
import { Refusal } from '../errors.ts';
import { repeat, type Repeating } from '../repeat.ts';
import type { Services } from '../services.ts';
import type { Source } from './config.ts';
import { requestImport } from './imports.ts';
import { addPrints, printOfText } from './planning/fingerprint.ts';
import { readFolder } from './reading/folder.ts';

const LONGEST_PAUSE_MS = 5000;

/**
 * Imports a feed whenever the stable files in its watched folders differ from last time. It lists
 * them again and again, since change notifications get lost, and never come from network mounts.
 */
export function startWatching({ catalog, config, log }: Services): Repeating[] {
  return [...config.feeds].flatMap(([name, feed]) => {
    const watched = feed.sources.filter(({ watch }) => watch);
    if (watched.length === 0) return [];
    const pauseMs = Math.min(
      LONGEST_PAUSE_MS,
      ...watched.map(({ stableFor }) => stableFor ?? Infinity),
    );

    return repeat(`Watching the feed ${name}`, pauseMs, log, async () => {
      const seen = (await Promise.all(watched.map(printOfFolder))).join();
      if (seen === (await readMarker(catalog.db, `watched ${name}`))) return;
      try {
        await requestImport(catalog, name, {}, 'watcher');
        await writeMarker(catalog.db, `watched ${name}`, seen);
      } catch (error) {
        // A run is under way, and may have missed this change. It is asked for again next time.
        if (!(error instanceof Refusal)) throw error;
      }
    });
  });
}

async function printOfFolder(source: Source): Promise<number> {
  const metadata = source.metadata && (await stat(source.metadata).catch(() => undefined));
  let print = metadata ? printOfText(String(metadata.mtimeMs)) : 0;
  for await (const { path, mark, state } of readFolder(source)) {
    if (state === 'ready') print = addPrints(print, printOfText(`${path} ${mark}`));
  }
  return print;
}
