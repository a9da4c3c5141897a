import type { Run, RunStatus } from '../workflows/contract.ts';
import { openReview } from '../src/approval/review.ts';
import { inOpenRun } from '../src/pipeline/runs.ts';
import type { Workbench } from './workbench.ts';

/** One transaction, so it needs no budget: it either happened or did not. */
export function approve({ catalog, config }: Workbench, run: Run): Promise<RunStatus> {
  return catalog.write((tx) =>
    inOpenRun(tx, run, (record) => {
      // A feed's `approval: auto` is the last rule, so one that asks for people still holds.
      const isAutomatic = config.feeds.get(record.asset.space)?.approval === 'auto';
      const approval = [...config.approval, ...(isAutomatic ? [{ auto: true } as const] : [])];
      return openReview(tx, record, { ...config, approval });
    }),
  );
}
