import { Images } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { GalleryView } from '../../assets/views/galleries.ts';
import { useGet, type List } from '../api/queries.ts';
import { assetUrl, type Asset, type AssetList } from '../assets/asset.ts';
import { Tile } from '../library/tile.tsx';
import { BatchDialog, waitingIn, type Group } from '../review/batch-dialog.tsx';
import { countOf } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';

export function useGalleries(asset: Asset): GalleryView[] {
  return useGet<List<GalleryView>>(`${assetUrl(asset)}/galleries`).data?.items ?? [];
}

export function Galleries({ asset }: { asset: Asset }): ReactNode {
  const [group, setGroup] = useState<Group>();
  const sections = useGalleries(asset).map((gallery) => (
    <Section
      key={gallery.key}
      title={`Gallery ${gallery.key}`}
      actions={<GalleryButton gallery={gallery} least={1} onOpen={setGroup} />}
    >
      {gallery.assets.length === 0 ? (
        <p className="muted">None of its pictures is public.</p>
      ) : (
        <ul className="tiles small-tiles" aria-label={`Gallery ${gallery.key}`}>
          {gallery.assets.map((member) => (
            <Tile key={member.id} asset={member} />
          ))}
        </ul>
      )}
    </Section>
  ));
  return (
    <>
      {sections}
      {group && <BatchDialog group={group} onClose={() => setGroup(undefined)} />}
    </>
  );
}

interface ButtonProps {
  gallery: GalleryView;
  /** The button is shown once this many of the gallery's pictures wait for the user. */
  least: number;
  onOpen: (group: Group) => void;
}

export function GalleryButton({ gallery: { key, meta }, least, onOpen }: ButtonProps): ReactNode {
  const group = { name: `gallery ${key}`, filter: { meta } };
  const { data } = useGet<AssetList>(`/api/assets?limit=1&${waitingIn(group.filter)}`, 2000);
  if (!data || data.total < least) return null;
  return (
    <button className="button" onClick={() => onOpen(group)}>
      <Images aria-hidden /> Decide on {key}, {countOf(data.total, 'asset')}
    </button>
  );
}
