import type { Asset } from '../assets/asset.ts';
import { useRemembered } from '../session/remembered.ts';

export interface Selected {
  id: string;
  name: string;
  mayMove: boolean;
}

export interface Selection {
  assets: Selected[];
  has: (asset: Asset) => boolean;
  addAll: (assets: Asset[]) => void;
  toggle: (asset: Asset) => void;
  remove: (asset: Selected) => void;
  clear: () => void;
}

/** The selection is kept between searches and pages, so that one link can have assets from several. */
export function useSelection(): Selection {
  const [assets, keep] = useRemembered<Selected[]>('selection', []);
  const ids = new Set(assets.map(({ id }) => id));

  const without = (gone: { id: string }[]): Selected[] => {
    const goneIds = new Set(gone.map(({ id }) => id));
    return assets.filter(({ id }) => !goneIds.has(id));
  };

  return {
    assets,
    has: ({ id }) => ids.has(id),
    addAll: (found) => keep([...without(found), ...found.map(selected)]),
    toggle: (asset) => keep([...without([asset]), ...(ids.has(asset.id) ? [] : [selected(asset)])]),
    remove: (asset) => keep(without([asset])),
    clear: () => keep([]),
  };
}

function selected({ id, name, actions }: Asset): Selected {
  return { id, name, mayMove: actions.includes('move') };
}
