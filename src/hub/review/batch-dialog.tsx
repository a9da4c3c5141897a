import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useChange } from '../api/queries.ts';
import { loadAll, type Asset } from '../assets/asset.ts';
import { untilEditsEnd } from '../assets/edits.ts';
import { Picture } from '../assets/picture.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { Loaded, Notice, Problem } from '../ui/states.tsx';
import { useToast } from '../ui/toasts.tsx';
import { decideAll, outcomeOfDecisions, type Decision } from './decide.ts';

/** Assets that are decided together: a batch, or a product's pictures. */
export interface Group {
  name: string;
  filter: Record<string, string>;
  /** Whether an asset that the filter finds is one of them. By default, all are. */
  has?: (asset: Asset) => boolean;
}

interface Props {
  group: Group;
  /** What was typed for single assets, by their ids. Each is recorded on its own asset only. */
  comments?: Record<string, string>;
  onDecided?: (assets: Asset[]) => void;
  onClose: () => void;
}

export function waitingIn(filter: Group['filter']): URLSearchParams {
  return new URLSearchParams({ ...filter, waitsForMe: 'true', sort: 'createdAt' });
}

interface Members {
  assets: Asset[];
  /** How many have not reached their review yet. */
  toCome: number;
}

async function membersOf({ filter, has = (): boolean => true }: Group): Promise<Members> {
  const load = async (query: URLSearchParams): Promise<Asset[]> =>
    (await loadAll(query)).filter(has);
  await untilEditsEnd();
  // An asset that has just been corrected may be processed again for a moment, and takes a decision meanwhile.
  const processing = await load(new URLSearchParams({ ...filter, status: 'processing' }));
  const corrected = processing.filter(
    ({ approvalsNeeded, actions }) => approvalsNeeded !== null && actions.includes('approve'),
  );
  const found = [...corrected, ...(await load(waitingIn(filter)))];
  const byId = new Map(found.map((asset) => [asset.id, asset]));
  return {
    assets: [...byId.values()],
    toCome: processing.filter(({ id }) => !byId.has(id)).length,
  };
}

function cautionAbout({
  duplicateOf,
  nearDuplicateOf,
  failedChecks,
  warnings,
}: Asset): string | undefined {
  if (duplicateOf) return 'Duplicate';
  if (nearDuplicateOf) return 'Near-duplicate';
  if (failedChecks.length > 0) return 'Failed a check';
  return warnings.length > 0 ? 'Warning' : undefined;
}

export function BatchDialog(props: Props): ReactNode {
  const query = useQuery({
    queryKey: ['batch', props.group.filter],
    queryFn: () => membersOf(props.group),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <Dialog title={`Decide on the whole ${props.group.name}`} onClose={props.onClose}>
      <Loaded query={query}>{(members) => <Batch {...props} {...members} />}</Loaded>
    </Dialog>
  );
}

function Batch({
  toCome,
  assets,
  comments = {},
  onDecided = () => {},
  onClose,
}: Props & Members): ReactNode {
  const toast = useToast();
  const withdrawn = assets.filter(({ withdrawal }) => withdrawal);
  const [shown, setShown] = useState(assets.filter(({ withdrawal }) => !withdrawal));
  const [unticked, setUnticked] = useState(new Set<Asset>());
  const ticked = shown.filter((asset) => !unticked.has(asset));
  const [comment, setComment] = useState('');

  const change = useChange(async (decision: Decision) => {
    const { decided, replies, refused } = await decideAll(
      ticked,
      decision,
      ({ id }) => `${comments[id] ?? ''} ${comment}`,
    );
    const problems = refused.map(({ asset, problem }) => `${asset.name}: ${problem}`);
    onDecided(decided);
    setShown([...new Set(shown).difference(new Set(decided))]);
    if (decided.length > 0) toast({ text: outcomeOfDecisions(decision, replies) });
    if (problems.length === 0) onClose();
    return problems;
  });

  function toggle(asset: Asset): void {
    setUnticked(unticked.symmetricDifference(new Set([asset])));
  }

  const isIdle = !change.isPending && ticked.length > 0;
  return (
    <>
      <ul className="tiles batch">
        {shown.map((asset) => (
          <li key={asset.id} className="tile">
            <label>
              <Picture asset={asset} size="thumbnail" />
              <small className="truncate">{asset.name}</small>
              <input
                type="checkbox"
                checked={!unticked.has(asset)}
                onChange={() => toggle(asset)}
              />
            </label>
            {comments[asset.id] && <small className="truncate">“{comments[asset.id]}”</small>}
            {cautionAbout(asset) && <span className="badge warn">{cautionAbout(asset)}</span>}
          </li>
        ))}
      </ul>
      {toCome ? (
        <Notice tone="info">
          This leaves out {countOf(toCome, 'asset')} that Millrace is still processing.
        </Notice>
      ) : null}
      {withdrawn.length > 0 && (
        <Notice tone="warn">
          This passes over {countOf(withdrawn.length, 'withdrawn asset')}:{' '}
          {withdrawn.map(({ name }) => name).join(', ')}. Decide on each one by itself.
        </Notice>
      )}
      {change.isPending && (
        <Notice tone="info">Millrace is recording your decisions, and goes on if you leave.</Notice>
      )}
      <Problem error={change.error} />
      {change.data?.map((problem, index) => (
        <Notice key={index} tone="bad">
          {problem}
        </Notice>
      ))}
      <Field label="Comment" hint="optional, for all that are ticked">
        <input value={comment} onChange={({ target }) => setComment(target.value)} />
      </Field>
      <div className="row end">
        <button className="button" disabled={!isIdle} onClick={() => change.mutate('reject')}>
          Reject {ticked.length}
        </button>
        <button
          className="button primary"
          disabled={!isIdle}
          onClick={() => change.mutate('approve')}
        >
          Approve {ticked.length}
        </button>
      </div>
    </>
  );
}
