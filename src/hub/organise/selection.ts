import { useState } from 'react';
import type { Asset } from '../assets/asset.ts';
import { recall, remember } from '../session/remembered.ts';
import { useSession } from '../session/session.ts';

export interface Selected {
  id: string;
  name: string;
  mayShare: boolean;
  mayMove: boolean;
  /** The search that it was selected with, if all of that was. */
  search?: string;
}

export interface Selection {
  assets: Selected[];
  has: (asset: Asset) => boolean;
  /** Whether it is all that this search found, and nothing else. */
  isAllOf: (search: string) => boolean;
  addAll: (assets: Asset[], search: string) => void;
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
    return assets.filter(({ id }) => !goneIds.has(id)).map(({ search, ...rest }) => rest);
  };

  return {
    assets,
    has: ({ id }) => ids.has(id),
    isAllOf: (search) => assets.every((each) => each.search === search),
    addAll: (found, search) =>
      keep([...without(found), ...found.map((asset) => ({ ...selected(asset), search }))]),
    toggle: (asset) => keep([...without([asset]), ...(ids.has(asset.id) ? [] : [selected(asset)])]),
    clear: () => keep([]),
  };
}

function selected({ id, name, actions }: Asset): Selected {
  return { id, name, mayShare: actions.includes('share'), mayMove: actions.includes('move') };
}
