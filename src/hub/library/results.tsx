import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Asset } from '../assets/asset.ts';
import type { StartedJobs } from '../jobs/started-jobs.tsx';
import { SelectionBar } from '../organise/selection-bar.tsx';
import { useSelection } from '../organise/selection.ts';
import { hasRole, useSession } from '../session/session.ts';
import { Empty } from '../ui/states.tsx';
import { DeletedTile, Tile } from './tile.tsx';

interface Props {
  assets: Asset[];
  params: URLSearchParams;
  jobs: StartedJobs;
  onClear: () => void;
  /** What follows the tiles, before the selection's bar. */
  children: ReactNode;
}

export function Results({ assets, params, jobs, onClear, children }: Props): ReactNode {
  const selection = useSelection();
  const maySelect = hasRole(useSession().user, 'contributor');
  return (
    <>
      {assets.length === 0 && (
        <Empty icon={SearchX} title="Nothing matches">
          <p>Try fewer words, or end one with * to find all that start so.</p>
          {jobs.ids.length > 0 && (
            <p>The job above may still be running, or may have changed what this search finds.</p>
          )}
          <button className="button" onClick={onClear}>
            Clear the search and filters
          </button>
        </Empty>
      )}
      <ul className="tiles" aria-label="Assets">
        {assets.map((asset) =>
          asset.availability === 'deleted' ? (
            <DeletedTile key={asset.id} asset={asset} />
          ) : (
            <Tile
              key={asset.id}
              asset={asset}
              isSelected={selection.has(asset)}
              onToggle={maySelect ? () => selection.toggle(asset) : undefined}
            />
          ),
        )}
      </ul>
      {children}
      <SelectionBar selection={selection} shown={assets} params={params} jobs={jobs} />
    </>
  );
}
