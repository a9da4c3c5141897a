import { useState, type ReactNode } from 'react';
import { Confirmation } from '../ui/confirmation.tsx';
import { Notice } from '../ui/states.tsx';
import type { Asset } from './asset.ts';
import type { Edit } from './edits.ts';
import { approvalsBy } from './outcomes.ts';

function voiding({ editVoids }: Asset): string {
  return `An edit voids ${approvalsBy(editVoids)}, and the review begins again.`;
}

/** What an edit by this person would set off. */
export function EditWarning({ asset }: { asset: Asset }): ReactNode {
  if (asset.editVoids.length > 0) return <Notice tone="warn">{voiding(asset)}</Notice>;
  if (!asset.editNeedsReview || !asset.live) return null;
  return <Notice tone="info">An edit must be approved before viewers get it.</Notice>;
}

/** For an edit that has no form to warn in. `ask` saves it, after `question` if it would void an approval. */
export function useWarnedEdit(
  asset: Asset,
  save: (edit: Edit) => void,
): { ask: (edit: Edit) => void; question: ReactNode } {
  const [asked, setAsked] = useState<Edit>();
  return {
    ask: asset.editVoids.length > 0 ? setAsked : save,
    question: asked && (
      <Confirmation
        question="Save this edit?"
        consequence={
          asset.editVoids.length > 0 ? voiding(asset) : 'It no longer voids an approval.'
        }
        onConfirm={() => save(asked)}
        onClose={() => setAsked(undefined)}
      >
        Save
      </Confirmation>
    ),
  };
}
