import { useGet } from '../api/queries.ts';

/** The fullest folders that the user can see, to offer wherever a folder is typed. */
export function useFolders(): string[] {
  const facet = useGet('/api/facets').data?.facets.find(({ key }) => key === 'folder');
  return (facet?.values ?? []).map(({ value }) => value).sort();
}
