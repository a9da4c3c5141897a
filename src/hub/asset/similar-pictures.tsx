import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useGet } from '../api/queries.ts';
import type { Asset } from '../assets/asset.ts';
import { Tile } from '../library/tile.tsx';
import { Section } from '../ui/page.tsx';

export function SimilarPictures({ asset }: { asset: Asset }): ReactNode {
  const filter = new URLSearchParams({ similarTo: asset.id });
  const { data } = useGet(`/api/assets?limit=5&${filter}`, 30_000);
  if (!data?.total) return null;
  const all = data.next && (
    <Link className="button quiet compact" href={`/library?${filter}`}>
      Show all
    </Link>
  );
  return (
    <Section title="Similar pictures" actions={all}>
      <ul className="tiles small-tiles" aria-label="Similar pictures">
        {data.items.map((similar) => (
          <Tile key={similar.id} asset={similar} />
        ))}
      </ul>
    </Section>
  );
}
