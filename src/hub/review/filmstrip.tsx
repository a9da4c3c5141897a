import { useEffect, useRef, type ReactNode } from 'react';
import type { Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';

export function Filmstrip({
  assets,
  index,
  onPick,
}: {
  assets: Asset[];
  index: number;
  onPick: (index: number) => void;
}): ReactNode {
  const strip = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const frame = strip.current?.children[index] as HTMLElement | undefined;
    if (frame) strip.current?.scrollTo({ left: frame.offsetLeft - strip.current.clientWidth / 2 });
  }, [index]);

  return (
    <div ref={strip} className="filmstrip" role="group" aria-label="Waiting for review">
      {assets.map((asset, place) => (
        <button
          key={asset.id}
          aria-label={asset.name}
          title={asset.name}
          aria-current={place === index}
          tabIndex={place === index ? 0 : -1}
          onClick={() => onPick(place)}
        >
          <Picture asset={asset} size="thumbnail" />
        </button>
      ))}
    </div>
  );
}
