import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { request } from '../api/client.ts';
import { assetUrl, summaryOf, titleOf, type Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import { Status } from '../assets/status.tsx';
import { Action } from '../ui/action.tsx';

export function Tile({
  asset,
  isSelected,
  onToggle,
}: {
  asset: Asset;
  isSelected?: boolean;
  onToggle?: () => void;
}): ReactNode {
  return (
    <li className="tile">
      <Link href={`/assets/${asset.id}`}>
        <Picture asset={asset} size="thumbnail" />
        <strong className="truncate">{titleOf(asset)}</strong>
        <small className="truncate">
          {asset.match?.isWeak ? 'Less likely match' : summaryOf(asset)}
        </small>
      </Link>
      <Status asset={asset} isQuiet />
      {onToggle && (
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

/** A deleted asset has no page and no picture. */
export function DeletedTile({ asset }: { asset: Asset }): ReactNode {
  return (
    <li className="card stack tight">
      <strong className="truncate">{titleOf(asset)}</strong>
      <small className="truncate">{asset.path}</small>
      {asset.actions.includes('restore') && (
        <Action
          className="compact"
          label={`Restore ${asset.name}`}
          run={() => request('POST', `${assetUrl(asset)}/restore`)}
          done="Restored."
        >
          Restore
        </Action>
      )}
    </li>
  );
}
