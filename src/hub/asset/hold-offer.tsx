import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import { Action } from '../ui/action.tsx';
import { Section } from '../ui/page.tsx';

/** A hold covers the same bytes by itself. This offers it for the same picture in another size or quality. */
export function HoldOffer({ asset, reason }: { asset: Asset; reason: string }): ReactNode {
  const { data } = useGet(`/api/assets?samePictureAs=${asset.id}&limit=200`);
  const others =
    data?.items.filter(
      ({ availability, actions }) => availability !== 'held' && actions.includes('hold'),
    ) ?? [];
  if (others.length === 0) return null;
  return (
    <Section title="The same picture, not on hold">
      <ul className="tiles batch">
        {others.map((other) => (
          <li key={other.id} className="tile stack tight">
            <Link href={`/assets/${other.id}`}>
              <Picture asset={other} size="thumbnail" />
              <small className="truncate">{other.name}</small>
            </Link>
            <Action
              className="compact"
              label={`Hold too: ${other.name}`}
              run={() => request('POST', `${assetUrl(other)}/hold`, { reason })}
              done="It is on hold."
            >
              Hold too
            </Action>
          </li>
        ))}
      </ul>
    </Section>
  );
}
