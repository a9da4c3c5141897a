import { Images } from 'lucide-react';
import type { ReactNode } from 'react';
import type { GalleryView } from '../../assets/views/galleries.ts';
import { useGet } from '../api/queries.ts';
import { assetUrl, isBusy, type Asset } from '../assets/asset.ts';
import { countOf } from '../ui/format.ts';
import { waitingIn, type Group } from './batch-dialog.tsx';

export function useGalleries(asset: Asset): GalleryView[] {
  return useGet(`${assetUrl(asset)}/galleries`, isBusy(asset) ? 1000 : 10_000).data?.items ?? [];
}

interface ButtonProps {
  gallery: GalleryView;
  /** The button is shown once this many of the gallery's pictures wait for the user. */
  least: number;
  onOpen: (group: Group) => void;
}

export function GalleryButton({ gallery, least, onOpen }: ButtonProps): ReactNode {
  const { key, meta } = gallery;
  // The filter ignores case and accents, which may be all that tells two products apart.
  const has = (asset: Asset): boolean => asset.galleries.includes(key);
  const group = { name: `gallery ${key}`, filter: { meta }, has };
  const { data } = useGet(`/api/assets?${waitingIn(group.filter)}`, 2000);
  const count = data ? data.total - data.items.filter((asset) => !has(asset)).length : 0;
  if (count < least) return null;
  return (
    <button className="button" onClick={() => onOpen(group)}>
      <Images aria-hidden /> Decide on {key}, {countOf(count, 'asset')}
    </button>
  );
}
