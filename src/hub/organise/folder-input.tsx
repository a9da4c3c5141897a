import { useId, type ReactNode } from 'react';
import { useFolders } from '../assets/folders.ts';

/** Offers the folders that exist, and takes a new one too. */
export function FolderInput({ name, from }: { name: string; from?: string }): ReactNode {
  const id = useId();
  const folders = useFolders();
  return (
    <>
      <input name={name} list={id} defaultValue={from} autoComplete="off" required />
      <datalist id={id}>
        {folders.map((folder) => (
          <option key={folder} value={folder} />
        ))}
      </datalist>
    </>
  );
}
