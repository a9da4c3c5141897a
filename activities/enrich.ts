import { stepOf } from '../src/assets/records/records.ts';
import { enrichVersion } from '../src/assets/runs/enrichment.ts';
import type { RunStatus, Skipped } from '../workflows/contract.ts';
import type { StepWork } from './run-step.ts';

/** Reads the file and its sidecar, and makes its renditions. */
export const enrich: StepWork<RunStatus | Skipped> = async (
  services,
  { record, signal, commit },
) => {
  // An activity costs more than a small file's whole work, so none is spent to find no tagger.
  const skipsTagging = !services.tagger && stepOf(record, 'tag')?.state === 'pending';
  const status = await enrichVersion(services, record, signal, (keep) =>
    commit(async (tx) => ({ ...(await keep(tx)), skipsTagging })),
  );
  return status === 'processing' && skipsTagging ? { skipped: 'tag' } : status;
};
