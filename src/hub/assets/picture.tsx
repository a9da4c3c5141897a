import { File } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { fileUrl, kindOf, titleOf, type Asset } from './asset.ts';

const SHOWN_BY_BROWSERS = /^image\/(jpeg|png|webp|avif|gif)$/;

/** Profiles are configurable, so a rendition is chosen by size when the usual name is missing. */
export function renditionFor(
  { renditions }: Asset,
  size: 'thumbnail' | 'preview',
): string | undefined {
  const byWidth = renditions
    .filter(({ type }) => SHOWN_BY_BROWSERS.test(type))
    .toSorted((a, b) => a.width - b.width);
  const named = renditions.find(({ name }) => name === size);
  return (named ?? byWidth.at(size === 'thumbnail' ? 0 : -1))?.name;
}

export function Picture({
  asset,
  size,
  version = asset.version,
}: {
  asset: Asset;
  /** An earlier version to show. It has its renditions, even while the newest has none. */
  version?: number;
  size: 'thumbnail' | 'preview';
}): ReactNode {
  const [broken, setBroken] = useState<string>();
  const shown = { id: asset.id, version };
  const rendition = renditionFor(asset, size) ?? (version === asset.version ? undefined : size);
  const url = rendition && fileUrl(shown, rendition);
  const { altText } = asset.metadata;
  const description = typeof altText === 'string' ? altText : `Preview of ${titleOf(asset)}`;

  return (
    <span className={`picture ${size}`}>
      {size === 'preview' && asset.renditions.some(({ name }) => name === 'video') ? (
        <video
          key={fileUrl(shown)}
          src={fileUrl(shown, 'video')}
          poster={url}
          aria-label={description}
          preload="none"
          controls
        />
      ) : url && url !== broken ? (
        // Without `key`, the browser would keep showing the previous picture until the next had
        // loaded.
        <img
          key={url}
          src={url}
          alt={size === 'preview' ? description : ''}
          loading="lazy"
          onError={() => setBroken(url)}
        />
      ) : (
        <span className="placeholder">
          <File aria-hidden />
          {size === 'preview' ? 'No preview' : kindOf(asset)}
        </span>
      )}
    </span>
  );
}
