import type { UseMutationResult } from '@tanstack/react-query';
import type { z } from 'zod';
import type { editSchema } from '../../assets/life-cycle/edit-request.ts';
import { request } from '../api/client.ts';
import { queries, useChange } from '../api/queries.ts';
import { useToast } from '../ui/toasts.tsx';
import { assetUrl, type Asset } from './asset.ts';
import { approvalsBy, outcomeOfEdit } from './outcomes.ts';

export type Edit = z.input<typeof editSchema>;

interface Saved {
  before: Asset;
  after: Asset;
}

/** The edits that are on their way, by the asset's id. */
const saving = new Map<string, Promise<Saved>>();

/** The asset as it was seen, with this person's edits that are still being saved. */
export async function withOwnEdits(seen: Asset): Promise<Asset> {
  return (await saving.get(seen.id))?.after ?? seen;
}

export async function untilEditsEnd(): Promise<void> {
  await Promise.allSettled(saving.values());
}

async function save(seen: Asset, edit: Edit): Promise<Saved> {
  const { version, review } = await withOwnEdits(seen);
  // The page may be some seconds old, and so may its warning of what the edit voids.
  const before = await request('GET', assetUrl(seen));
  const unwarned = before.editVoids.filter((name) => !seen.editVoids.includes(name));
  if (unwarned.length > 0)
    throw new Error(
      `Nothing was saved, because it would void ${approvalsBy(unwarned)}, given just now. Save again to go ahead.`,
    );
  const body = { ...edit, version, review };
  return { before, after: await request('PATCH', `${assetUrl(seen)}/metadata`, body) };
}

/** Saves edits one after another, in the order that they were made, and says who has each. */
export function useEdit(
  seen: Asset,
  onEdited?: (asset: Asset) => void,
): UseMutationResult<Saved, Error, Edit> {
  const toast = useToast();
  return useChange(
    (edit: Edit) => {
      const saved: Promise<Saved> = save(seen, edit)
        .catch((error: Error) => {
          // The error may be read on another page, when what was typed is no longer on screen.
          if (edit.addTags?.length)
            error.message = `“${edit.addTags.join(', ')}” was not added to ${seen.name}. ${error.message}`;
          throw error;
        })
        .finally(() => saving.get(seen.id) === saved && saving.delete(seen.id));
      saving.set(seen.id, saved);
      return saved;
    },
    ({ before, after }) => {
      queries.setQueryData([assetUrl(after)], after);
      toast({ text: outcomeOfEdit(before, after) });
      onEdited?.(after);
    },
  );
}
