import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useGet } from '../api/queries.ts';
import { assetUrl, summaryOf, type Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import { Status } from '../assets/status.tsx';

/** A near-duplicate beside the earlier asset, so that the approver can keep the better one. */
export function ComparedPictures({
  asset,
  earlierId,
}: {
  asset: Asset;
  earlierId: string;
}): ReactNode {
  const { data: earlier } = useGet(assetUrl({ id: earlierId }));
  if (!earlier) return <Picture asset={asset} size="preview" />;
  return (
    <div className="compared">
      <figure>
        <Picture asset={asset} size="preview" />
        <figcaption>
          <strong className="truncate">This one: {asset.name}</strong>
          <small>{summaryOf(asset)}</small>
        </figcaption>
      </figure>
      <figure>
        <Picture asset={earlier} size="preview" />
        <figcaption>
          <strong className="truncate">
            Earlier: <Link href={`/assets/${earlier.id}`}>{earlier.name}</Link>
          </strong>
          <small>
            {summaryOf(earlier)} <Status asset={earlier} />
          </small>
        </figcaption>
      </figure>
    </div>
  );
}

export function ComparedVersions({ asset, live }: { asset: Asset; live: number }): ReactNode {
  return (
    <div className="compared">
      <figure>
        <Picture asset={asset} size="preview" />
        <figcaption>
          <strong>New: version {asset.version}</strong>
        </figcaption>
      </figure>
      <figure>
        <Picture asset={asset} version={live} size="preview" />
        <figcaption>
          <strong>Live: version {live}</strong>
        </figcaption>
      </figure>
    </div>
  );
}
