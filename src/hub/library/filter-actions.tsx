import type { ReactNode } from 'react';
import { JobSize, useDryRun } from '../jobs/dry-run.tsx';
import type { StartedJobs } from '../jobs/started-jobs.tsx';
import { ActOnAll } from '../organise/act-on-all.tsx';
import { EditMany } from '../organise/edit-many.tsx';
import { MoveForm } from '../organise/move-form.tsx';
import { hasRole, useSession } from '../session/session.ts';
import { TeachForm } from '../terms/teach-form.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { jobFilterOf } from './filters.ts';

const MOST_IN_A_ZIP = 1000;

interface Props {
  params: URLSearchParams;
  total: number;
  jobs: StartedJobs;
  onRenamed: (folder: string) => void;
}

/** What can be done with everything that a search finds. */
export function FilterActions({ params, total, jobs, onRenamed }: Props): ReactNode {
  const { user } = useSession();
  const filter = jobFilterOf(params);
  if (!filter) return null;
  const isApprover = hasRole(user, 'approver');
  const exported = new URLSearchParams(params);
  exported.delete('sort');
  const isNarrowed = total > 0 && exported.size > 0;
  const from = params.getAll('folder').at(-1);
  const rename = (to: string): Promise<void> =>
    jobs.start('/api/folders/move', { from, to }).then(() => onRenamed(to));
  return (
    <>
      {total > 0 && total < MOST_IN_A_ZIP && (
        <a
          className="button quiet compact"
          href={`/api/export.zip?${exported}`}
          title="A ZIP of the originals, with their metadata"
          download
        >
          Export
        </a>
      )}
      {isNarrowed && hasRole(user, 'contributor') && (
        <EditMany
          label="Edit all"
          className="quiet compact"
          title="Edit all that this search finds"
          apply={(edit) => jobs.start('/api/jobs', { action: 'edit', edit, filter })}
        >
          <SearchSize action="edit" filter={filter} />
        </EditMany>
      )}
      {isNarrowed && isApprover && (
        <DialogButton
          className="quiet compact"
          label="Act on all"
          title="Act on all that this search finds"
        >
          {(close) => <ActOnAll filter={filter} jobs={jobs} onStarted={close} />}
        </DialogButton>
      )}
      {isNarrowed && isApprover && (
        <DialogButton
          className="quiet compact"
          label="Teach with all"
          title="Teach a term with all that this search finds"
        >
          {(close) => (
            <TeachForm
              start={(job) => jobs.start('/api/jobs', { ...job, filter })}
              onStarted={close}
            >
              <SearchSize action="teach" filter={filter} />
            </TeachForm>
          )}
        </DialogButton>
      )}
      {/* A folder whose move is unfinished may look empty, and is moved again from here. */}
      {isApprover && from && (
        <DialogButton
          className="quiet compact"
          label="Rename folder"
          title={`Move or rename ${from}`}
        >
          {(close) => (
            <MoveForm label="New path" from={from} move={rename} onMoved={close}>
              <p className="muted">
                Everything in the folder moves, whatever the other filters are. Assets keep their
                names and approvals, and their old public addresses still work. If the new path
                exists, the two folders are merged, which cannot be taken back.
              </p>
            </MoveForm>
          )}
        </DialogButton>
      )}
    </>
  );
}

function SearchSize(job: { action: string; filter: object }): ReactNode {
  return <JobSize dryRun={useDryRun('/api/jobs', job)} />;
}
