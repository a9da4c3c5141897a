import { useQuery } from '@tanstack/react-query';
import { Check, X } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { Link } from 'wouter';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { assetUrl, titleOf, type Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import { useRemembered } from '../session/remembered.ts';
import { joined } from '../ui/format.ts';
import { useShortcuts } from '../ui/shortcuts.ts';
import { Loaded, Notice, Problem } from '../ui/states.tsx';
import { useToast } from '../ui/toasts.tsx';
import { usePauseAfter } from '../review/pause.ts';

type Verdict = 'right' | 'wrong';

interface Props {
  asset: Asset;
  onDone: () => void;
}

const hasChange = ({ live, revision }: Asset): boolean => live?.revision !== revision;

/** The asset with the metadata that the rule approved, in place of a change that waits. */
async function asLive(asset: Asset): Promise<Asset> {
  if (!hasChange(asset)) return asset;
  const { items } = await request('GET', `${assetUrl(asset)}/changes`);
  const approved = Object.fromEntries(items.map(({ field, from }) => [field, from]));
  const name = asset.live?.path.split('/').at(-1) ?? asset.name;
  return { ...asset, name, metadata: { ...asset.metadata, ...approved } };
}

/** Sends the verdict, unless it has been overtaken. Says what happened. */
async function judge(shown: Asset, verdict: Verdict, comment: string): Promise<string> {
  const title = titleOf(shown);
  const [now] = (await request('GET', `/api/assets?ids=${shown.id}`)).items;
  if (!now?.actions.includes('spotCheck'))
    return `Someone else has dealt with ${title}, so your verdict was not counted.`;
  if (now.live?.revision !== shown.live?.revision)
    return `${title} has changed since it was shown, so your verdict was not counted.`;
  await request('POST', `${assetUrl(shown)}/spot-check`, {
    verdict,
    version: shown.live?.version,
    comment: comment.trim() || null,
  });
  return verdict === 'right' ? `You found ${title} right.` : `You withdrew ${title}.`;
}

export function SpotCheck({ asset, onDone }: Props): ReactNode {
  const query = useQuery({
    queryKey: ['live', asset.id, asset.live?.revision],
    queryFn: () => asLive(asset),
    staleTime: 'static',
    gcTime: 0,
  });
  return <Loaded query={query}>{(live) => <VerdictDesk asset={live} onDone={onDone} />}</Loaded>;
}

/** It shows no measures, which would tell the person what the rule thought. */
function VerdictDesk({ asset, onDone }: Props): ReactNode {
  const toast = useToast();
  const input = useRef<HTMLInputElement>(null);
  const [draft, setDraft] = useRemembered('spot check comment', { id: '', text: '' });
  const comment = draft.id === asset.id ? draft.text : '';
  // Each asset has a form of its own, so it begins with the pause after one decision.
  const isPausing = usePauseAfter(1);
  const change = useChange(
    (verdict: Verdict) => judge(asset, verdict, comment),
    (text) => {
      toast({ text });
      onDone();
    },
  );
  const isIdle = !isPausing && !change.isPending;
  const send = (verdict: Verdict): void => void (isIdle && change.mutate(verdict));
  // `R` rejects in the other queues, so it must not mean "right" here.
  useShortcuts({ a: () => send('right'), w: () => input.current?.focus() });

  return (
    <div className="review">
      <Picture asset={asset} version={asset.live?.version} size="preview" />
      <div className="panel">
        <div className="panel-body">
          <div>
            <h2>
              <Link href={`/assets/${asset.id}`}>{titleOf(asset)}</Link>
            </h2>
            <p className="muted small">
              {joined(asset.live?.path, asset.feed && `From ${asset.feed}`)}
            </p>
          </div>
          <p>A rule approved this. Was that right? If it was wrong, the asset is withdrawn.</p>
          {hasChange(asset) && (
            <Notice tone="info">This is what is live. A newer change is not shown.</Notice>
          )}
        </div>
        <form
          className="decision stack tight"
          onSubmit={(event) => {
            event.preventDefault();
            send('wrong');
          }}
        >
          <Problem error={change.error} />
          <input
            ref={input}
            required
            value={comment}
            onChange={({ target }) => setDraft({ id: asset.id, text: target.value })}
            aria-label="What is wrong"
            aria-keyshortcuts="w"
            placeholder="What is wrong? Enter sends it"
            onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.blur()}
          />
          <div className="row nowrap">
            <button className="button grow" disabled={!isIdle}>
              <X aria-hidden /> Wrong <kbd aria-hidden>W</kbd>
            </button>
            <button
              type="button"
              className="button primary grow"
              aria-keyshortcuts="a"
              disabled={!isIdle}
              onClick={() => send('right')}
            >
              <Check aria-hidden /> Right <kbd aria-hidden>A</kbd>
            </button>
          </div>
        </form>
      </div>
    </div>
  );
}
