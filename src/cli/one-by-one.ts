import type { AssetView } from '../assets/views/asset-schema.ts';
import { PermanentError } from '../platform/errors.ts';
import { counted, printable, printAssets, printJson } from './output.ts';

/**
 * Makes a request for each asset that was named. If one is refused, it reports that and continues with the rest.
 */
export async function oneByOne(
  command: string,
  ids: string[],
  { json }: { json?: boolean },
  request: (id: string) => Promise<AssetView | undefined>,
): Promise<void> {
  const assets: AssetView[] = [];
  const refused: { id: string; error: string }[] = [];
  let done = 0;
  for (const id of ids) {
    try {
      const asset = await request(id);
      done++;
      if (!asset) continue;
      if (json) assets.push(asset);
      else printAssets([asset]);
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      refused.push({ id, error: error.message });
      console.error(printable(`${id}: ${error.message}`));
      process.exitCode = 1;
    }
  }
  if (json) printJson({ assets, refused });
  else console.log(`${command}: ${counted(done, 'asset')}, ${refused.length} refused`);
}
