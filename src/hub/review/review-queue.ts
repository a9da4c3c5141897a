import type { UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import { useGet } from '../api/queries.ts';
import type { Asset, AssetList } from '../assets/asset.ts';
import { useRemembered } from '../session/remembered.ts';

const WAITING = '/api/assets?waitsForMe=true&sort=createdAt&limit=200&countTo=10000';

export interface ReviewQueue {
  query: UseQueryResult<AssetList>;
  assets: Asset[];
  current: Asset | undefined;
  /** Puts an asset on the desk. */
  show: (asset: Asset | undefined) => void;
  /** Takes the place of the asset on the desk, if it is that one. */
  update: (asset: Asset) => void;
  remove: (decided: Asset[]) => void;
}

const reviewOf = ({ id, version, review }: Asset): string => `${id} ${version} ${review}`;

/**
 * The assets waiting for this user's decision, the oldest first. The list follows the server, but the
 * asset on the desk stays there as it was, so that a key press never hits one that has just appeared.
 */
export function useReviewQueue(): ReviewQueue {
  const [current, setCurrent] = useState<Asset>();
  const [placeId, setPlaceId] = useRemembered('review', '');
  if (current && current.id !== placeId) setPlaceId(current.id);
  // A list that was asked for before a decision may still hold its asset.
  const [decided, setDecided] = useState(new Set<string>());
  const query = useGet(WAITING, ({ items }) => (items.length < 20 ? 2000 : 10_000));

  const loaded = query.isFetchedAfterMount ? query.data?.items : undefined;
  const listed = new Set(loaded?.map(reviewOf));
  // Once the server has dropped an asset, it may come back, as when a hold is lifted.
  if (loaded && !decided.isSubsetOf(listed)) setDecided(decided.intersection(listed));
  const assets = (loaded ?? [])
    .filter((asset) => !decided.has(reviewOf(asset)))
    .map((asset) => (asset.id === current?.id ? current : asset));
  if (current && !assets.includes(current)) {
    assets.splice(
      assets.findLastIndex(({ createdAt }) => createdAt <= current.createdAt) + 1,
      0,
      current,
    );
  }
  if (!current && assets[0]) setCurrent(assets.find(({ id }) => id === placeId) ?? assets[0]);

  function remove(gone: Asset[]): void {
    setDecided((all) => new Set([...all, ...gone.map(reviewOf)]));
    const ids = new Set(gone.map(({ id }) => id));
    const remains = ({ id }: Asset): boolean => !ids.has(id);
    setCurrent((shown) => {
      if (!shown || remains(shown)) return shown;
      const later = assets.slice(assets.findIndex(({ id }) => id === shown.id));
      return later.find(remains) ?? assets.findLast(remains);
    });
  }

  return {
    query,
    assets,
    current,
    show: (asset) => asset && setCurrent(asset),
    update: (asset) => setCurrent((shown) => (shown?.id === asset.id ? asset : shown)),
    remove,
  };
}
