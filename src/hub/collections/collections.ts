import type { UseQueryResult } from '@tanstack/react-query';
import type { CollectionView } from '../../http/routes/collections.ts';
import { foldCase } from '../../processing/rules/fold-case.ts';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import type { List } from '../api/routes.ts';

export function useCollections(): UseQueryResult<List<CollectionView>> {
  return useGet('/api/collections');
}

/** Asks afresh, since a colleague may have just made one. Letter case does not tell two names apart. */
export async function collectionsCalled(name: string): Promise<CollectionView[]> {
  const { items } = await request('GET', '/api/collections');
  return items.filter((each) => foldCase(each.name) === foldCase(name.trim()));
}

export function nameTaken({ name, createdBy }: CollectionView): Error {
  return new Error(`${createdBy} already has a collection called “${name}”. Choose another name.`);
}
