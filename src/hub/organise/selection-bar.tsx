import type { ReactNode } from 'react';
import type { Job } from '../../operations/jobs/jobs.ts';
import { request } from '../api/client.ts';
import { assetUrl, loadAll, type Asset, type AssetList } from '../assets/asset.ts';
import { forEachAsset, requireAllDone } from '../assets/each-asset.ts';
import type { Edit } from '../assets/edits.ts';
import { outcomeOfMany } from '../assets/outcomes.ts';
import { AddToCollection } from '../collections/add-to-collection.tsx';
import type { StartedJobs } from '../jobs/started-jobs.tsx';
import { ShareButton } from '../shares/share-button.tsx';
import { Action } from '../ui/action.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { countOf } from '../ui/format.ts';
import { useToast } from '../ui/toasts.tsx';
import { EditMany } from './edit-many.tsx';
import { MoveForm } from './move-form.tsx';
import type { Selection } from './selection.ts';

const MOST_AT_ONCE = 5000;

/** `params` is the search on screen, which "All" takes whole. */
export function SelectionBar({
  selection,
  params,
  jobFilter,
  jobs,
}: {
  selection: Selection;
  params: URLSearchParams;
  /** The same search as a job takes it, if a job can. */
  jobFilter: object | undefined;
  jobs: StartedJobs;
}): ReactNode {
  const toast = useToast();
  const { assets } = selection;
  if (assets.length === 0) return null;
  const assetIds = assets.filter(({ mayShare }) => mayShare).map(({ id }) => id);
  const collection = params.get('collection');
  const subject = countOf(assets.length, 'asset');
  const filter = selection.isAllOf(String(params)) && jobFilter;
  const each = (method: string, urlOf: (id: string) => string, body?: object): Promise<Asset[]> =>
    forEachAsset(assets, ({ id }) => request<Asset>(method, urlOf(id), body)).then(requireAllDone);

  /** A whole search goes to a job, which outlasts this tab, unless the search now finds more or fewer. */
  async function change(job: object, oneByOne: () => Promise<Asset[]>): Promise<void> {
    const found =
      filter && (await request<Job>('POST', '/api/jobs', { ...job, filter, dryRun: true }));
    if (found && found.total === assets.length) await jobs.start('/api/jobs', { ...job, filter });
    else toast({ text: outcomeOfMany(await oneByOne()) });
    selection.clear();
  }
  const edit = (asked: Edit): Promise<void> =>
    change({ action: 'edit', edit: asked }, () =>
      each('PATCH', (id) => `${assetUrl({ id })}/metadata`, asked),
    );
  const move = (folder: string): Promise<void> =>
    change({ action: 'move', folder }, () =>
      each('POST', (id) => `${assetUrl({ id })}/move`, { folder }),
    );

  async function selectAll(): Promise<void> {
    const { total } = await request<AssetList>(
      'GET',
      `/api/assets?limit=1&countTo=${MOST_AT_ONCE + 1}&${params}`,
    );
    if (total > MOST_AT_ONCE)
      throw new Error(
        `You can select up to ${countOf(MOST_AT_ONCE, 'asset')} at once. Narrow the search.`,
      );
    selection.addAll(await loadAll(params), String(params));
  }

  return (
    <div className="selection row">
      <strong>{assets.length} selected</strong>
      <Action className="quiet" run={selectAll}>
        All
      </Action>
      <button className="button quiet" onClick={selection.clear}>
        None
      </button>
      <EditMany label="Edit" title={`Edit ${subject}`} apply={edit} />
      {assets.some(({ mayMove }) => mayMove) && (
        <DialogButton label="Move" title={`Move ${subject}`}>
          {(close) => (
            <MoveForm label="Folder" move={move} onMoved={close}>
              <p className="muted">
                They keep their names, and stay there whatever the filing rules say.
              </p>
            </MoveForm>
          )}
        </DialogButton>
      )}
      {collection && (
        <Action
          run={() =>
            each(
              'DELETE',
              (id) => `/api/collections/${encodeURIComponent(collection)}/assets/${id}`,
            ).then(selection.clear)
          }
          done="They are no longer in this collection."
        >
          Take out
        </Action>
      )}
      <AddToCollection assets={assets} />
      {assetIds.length > 0 && (
        <ShareButton what={{ assetIds }} leftOut={assets.length - assetIds.length} />
      )}
    </div>
  );
}
