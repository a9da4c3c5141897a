import type { ReactNode } from 'react';
import { request } from '../api/client.ts';
import { loadAll } from '../assets/asset.ts';
import { AddToCollection } from '../collections/add-to-collection.tsx';
import type { StartedJobs } from '../jobs/started-jobs.tsx';
import { hasRole, useSession } from '../session/session.ts';
import { ShareButton } from '../shares/share-button.tsx';
import { TeachForm } from '../terms/teach-form.tsx';
import { Action } from '../ui/action.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { countOf } from '../ui/format.ts';
import { useToast } from '../ui/toasts.tsx';
import { EditMany } from './edit-many.tsx';
import { MoveForm } from './move-form.tsx';
import { SelectedList } from './selected-list.tsx';
import type { Selection } from './selection.ts';

const MOST_AT_ONCE = 5000;

/** `params` is the search on screen, which "All" takes whole. */
export function SelectionBar({
  selection,
  shown,
  params,
  jobs,
}: {
  selection: Selection;
  shown: { id: string }[];
  params: URLSearchParams;
  jobs: StartedJobs;
}): ReactNode {
  const toast = useToast();
  const { user } = useSession();
  const { assets } = selection;
  if (assets.length === 0) return null;
  const collection = params.get('collection');
  const subject = countOf(assets.length, 'asset');
  const ids = assets.map(({ id }) => id);

  async function startJob(job: Record<string, unknown>): Promise<void> {
    const { total } = await jobs.start('/api/jobs', { ...job, filter: { ids } });
    const why =
      job.action === 'teach'
        ? 'cannot teach: rejected, with a change waiting, or gone'
        : 'you can no longer see';
    if (total < ids.length)
      toast({
        text: `This leaves out ${countOf(ids.length - total, 'asset')} that ${why}.`,
      });
    selection.clear();
  }

  async function takeOutOf(id: string): Promise<void> {
    await request('POST', `/api/collections/${encodeURIComponent(id)}/remove`, { assetIds: ids });
    selection.clear();
  }

  async function selectAll(): Promise<void> {
    const { total } = await request(
      'GET',
      `/api/assets?limit=1&countTo=${MOST_AT_ONCE + 1}&${params}`,
    );
    const found = total > MOST_AT_ONCE ? undefined : await loadAll(params);
    if (!found || new Set([...ids, ...found.map(({ id }) => id)]).size > MOST_AT_ONCE)
      throw new Error(
        `You can select up to ${countOf(MOST_AT_ONCE, 'asset')} at once. Narrow the search.`,
      );
    selection.addAll(found);
  }

  return (
    <div className="selection row">
      <SelectedList selection={selection} shown={shown} />
      <Action className="quiet" run={selectAll}>
        All
      </Action>
      <button className="button quiet" onClick={selection.clear}>
        None
      </button>
      <EditMany
        label="Edit"
        title={`Edit ${subject}`}
        apply={(edit) => startJob({ action: 'edit', edit })}
      />
      {assets.some(({ mayMove }) => mayMove) && (
        <DialogButton label="Move" title={`Move ${subject}`}>
          {(close) => (
            <MoveForm
              label="Folder"
              move={(folder) => startJob({ action: 'move', folder })}
              onMoved={close}
            >
              <p className="muted">
                They keep their names, and stay there whatever the filing rules say.
              </p>
            </MoveForm>
          )}
        </DialogButton>
      )}
      {hasRole(user, 'approver') && (
        <DialogButton label="Teach" title={`Teach a term with ${subject}`}>
          {(close) => <TeachForm start={startJob} onStarted={close} />}
        </DialogButton>
      )}
      {collection && (
        <Action run={() => takeOutOf(collection)} done="They are no longer in this collection.">
          Take out
        </Action>
      )}
      <AddToCollection assets={assets} onAdded={selection.clear} />
      <ShareButton what={{ assetIds: ids }} onShared={selection.clear} />
    </div>
  );
}
