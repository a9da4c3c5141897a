import type { ReactNode } from 'react';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { useDryRun } from '../jobs/dry-run.tsx';
import { PassedOver } from '../jobs/job-progress.tsx';
import { Form, Submit } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { Loaded, Notice } from '../ui/states.tsx';

/** Shows what an undo would do, before it can be started. */
export function UndoImport({ id, onStarted }: { id: string; onStarted: () => void }): ReactNode {
  const url = `/api/imports/${id}/undo` as const;
  const dryRun = useDryRun(url);
  const undo = useChange(() => request('POST', url), onStarted);
  return (
    <Loaded query={dryRun}>
      {(job) => (
        <Form onSubmit={() => undo.mutate()}>
          <p className="muted">
            Each asset gets back the file, metadata, path and approval that it had, and those that
            the import created are deleted. Later edits by people, holds and withdrawals stay.
          </p>
          <Notice tone="info">
            This would put back {job.changed.toLocaleString()} of {countOf(job.total, 'asset')}.
            Nothing has changed yet.
          </Notice>
          <ul className="small" aria-label="Examples">
            {job.examples?.map((path) => (
              <li key={path}>{path}</li>
            ))}
          </ul>
          <PassedOver job={job} isOpen />
          {job.changed > 0 && <Submit change={undo} label="Undo the import" />}
        </Form>
      )}
    </Loaded>
  );
}
