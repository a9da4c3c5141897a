import type { Run, RunStatus } from '../../../workflows/contract.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import type { VersionRecord } from './records.ts';

export function runOf({ assetId, arrival, run }: Version): Run {
  return { assetId, arrival, number: run };
}

/**
 * The id includes the file's name, since the Web UI's list shows little else. It stays well under
 * Temporal's limit of 255 bytes.
 */
export function workflowIdOf(name: string, { assetId, arrival, number }: Run): string {
  const readable = [...name.replace(/[^\p{L}\p{M}\p{N}.]+/gu, '-')].slice(0, 40).join('');
  return `${readable}_${assetId}_${arrival}_run${number}`;
}

/** How a run has ended, or nothing while it is still the open run of its version. */
export function endOf(run: Run, { asset, version }: VersionRecord): RunStatus | undefined {
  if (asset.deletedAt) return 'deleted';
  if (asset.retiredAt) return 'retired';
  const isCurrent =
    version.run === run.number && [asset.arrival, asset.incoming].includes(version.arrival);
  if (!isCurrent) return 'superseded';
  return version.runState === 'closed' ? version.status : undefined;
}
