import { CheckCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useGet } from '../api/queries.ts';
import type { Asset } from '../assets/asset.ts';
import { useRemembered } from '../session/remembered.ts';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { ReviewTabs } from '../review/review-tabs.tsx';
import { SpotCheck } from './spot-check.tsx';

const DRAWN = '/api/assets?spotCheck=true&limit=20';

const keyOf = ({ id, live }: Asset): string => `${id} ${live?.revision}`;

/** There is no way to skip one: leaving out the hard cases would bias the error rate. */
export function SpotChecksPage({ source }: { source: string | null }): ReactNode {
  const narrowing = source ? `&drawnFrom=${encodeURIComponent(source)}` : '';
  const query = useGet(`${DRAWN}${narrowing}`, 5000);
  // The asset on screen stays as it was shown, and a list from before a verdict may still hold it.
  const [current, setCurrent] = useState<Asset>();
  const [done, setDone] = useState(new Set<string>());
  const list = query.isFetchedAfterMount ? query.data : undefined;
  const [placeId, setPlaceId] = useRemembered('spot check', '');
  if (current && current.id !== placeId) setPlaceId(current.id);
  const open = list?.items.filter((it) => it.actions.includes('spotCheck') && !done.has(keyOf(it)));
  const next = open?.find(({ id }) => id === placeId) ?? open?.[0];
  if (!current && next) setCurrent(next);

  function finish(asset: Asset): void {
    setDone(new Set(done).add(keyOf(asset)));
    setCurrent(undefined);
  }

  const left = current && list && (
    <span className="muted">
      {list.total.toLocaleString()}
      {list.isCapped && '+'} to check{source && ` from ${source}`}
    </span>
  );
  return (
    <Page title="Review" tabs={<ReviewTabs />} actions={left} isWide>
      <Loaded query={{ ...query, data: list }}>
        {() =>
          current ? (
            <SpotCheck key={keyOf(current)} asset={current} onDone={() => finish(current)} />
          ) : (
            <Empty icon={CheckCheck} title="No spot checks wait">
              <p>A random share of what rules approve appears here.</p>
              <Link className="button" href="/review?view=sources">
                See the error rates
              </Link>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
