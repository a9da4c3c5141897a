import { useState, type ReactNode } from 'react';
import type { Asset } from '../assets/asset.ts';
import { Tile } from '../library/tile.tsx';
import { BatchDialog, type Group } from '../review/batch-dialog.tsx';
import { GalleryButton, useGalleries } from '../review/gallery-button.tsx';
import { Section } from '../ui/page.tsx';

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
