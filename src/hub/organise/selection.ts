import { useState } from 'react';
import type { Asset } from '../assets/asset.ts';
import { recall, remember } from '../session/remembered.ts';
import { useSession } from '../session/session.ts';

export interface Selected {
  id: string;
  name: string;
  mayShare: boolean;
  mayMove: boolean;
}

export interface Selection {
  assets: Selected[];
  has: (asset: Asset) => boolean;
  add: (assets: Asset[]) => void;
  toggle: (asset: Asset) => void;
  clear: () => void;
}

/** The selection is kept between searches and pages, so that one link can have assets from several. */
export function useSelection(): Selection {
  const { user } = useSession();
  const [assets, setAssets] = useState(() => recall<Selected>(user, 'selection'));
  const ids = new Set(assets.map(({ id }) => id));

  function keep(next: Selected[]): void {
    setAssets(next);
    remember(user, 'selection', next);
  }

  function add(more: Asset[]): void {
    const added = more.filter(({ id }) => !ids.has(id));
    keep([
      ...assets,
      ...added.map(({ id, name, actions }) => ({
        id,
        name,
        mayShare: actions.includes('share'),
        mayMove: actions.includes('move'),
      })),
    ]);
  }

  return {
    assets,
    has: ({ id }) => ids.has(id),
    add,
    toggle: (asset) =>
      ids.has(asset.id) ? keep(assets.filter(({ id }) => id !== asset.id)) : add([asset]),
    clear: () => keep([]),
  };
}
