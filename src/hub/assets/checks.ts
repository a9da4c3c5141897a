import type { STOPPED as StoppedName } from '../../assets/checks/config.ts';
import type { AssetView } from '../../assets/views/asset-schema.ts';
import { inWords } from '../ui/format.ts';

const STOPPED: typeof StoppedName = 'stopped';

export function labelOfCheck(name: string): string {
  return name === STOPPED ? 'Source stopped' : inWords(name.replaceAll('-', ' '));
}

/** The checks' reasons, for the asset's sender. That its source is stopped is no fault of this asset. */
export function faultsOf({ failedChecks }: AssetView): string {
  return failedChecks
    .filter(({ name }) => name !== STOPPED)
    .map(({ reason }) => reason)
    .join(' ');
}
