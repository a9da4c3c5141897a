import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { summaryOf, titleOf, type Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import { Status } from '../assets/status.tsx';

export function Tile({
  asset,
  isSelected,
  onToggle,
}: {
  asset: Asset;
  isSelected: boolean;
  onToggle: () => void;
}): ReactNode {
  return (
    <li className="tile">
      <Link href={`/assets/${asset.id}`}>
        <Picture asset={asset} size="thumbnail" />
        <strong className="truncate">{titleOf(asset)}</strong>
        <small className="truncate">{summaryOf(asset)}</small>
      </Link>
      {asset.status !== 'approved' && <Status asset={asset} />}
      {asset.may.share && (
        <input
          type="checkbox"
          aria-label={`Select ${asset.name}`}
          checked={isSelected}
          onChange={onToggle}
        />
      )}
    </li>
  );
}
