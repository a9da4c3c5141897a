import { useState } from 'react';
import type { Asset } from '../assets/asset.ts';
import { recall, remember } from '../session/remembered.ts';
import { useSession } from '../session/session.ts';

export interface Selected {
  id: string;
  mayShare: boolean;
  mayMove: boolean;
}

export interface Selection {
  assets: Selected[];
  has: (asset: Asset) => boolean;
  addAll: (assets: Asset[]) => void;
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

  const without = (gone: Asset[]): Selected[] => {
    const goneIds = new Set(gone.map(({ id }) => id));
    return assets.filter(({ id }) => !goneIds.has(id));
  };

  return {
    assets,
    has: ({ id }) => ids.has(id),
    addAll: (found) => keep([...without(found), ...found.map(selected)]),
    toggle: (asset) => keep([...without([asset]), ...(ids.has(asset.id) ? [] : [selected(asset)])]),
    clear: () => keep([]),
  };
}

function selected({ id, actions }: Asset): Selected {
  return { id, mayShare: actions.includes('share'), mayMove: actions.includes('move') };
}
