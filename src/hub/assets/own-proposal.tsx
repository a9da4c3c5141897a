import { useState, type ReactNode } from 'react';
import type { MetadataView } from '../../http/routes/asset-history.ts';
import { inWords } from '../ui/format.ts';
import { Notice, Problem } from '../ui/states.tsx';
import type { Asset } from './asset.ts';
import { useEdit } from './edits.ts';
import { FieldDialog } from './field-dialog.tsx';
import { lineOf, textOf, textsIn } from './field-text.ts';
import { SecondChance } from './second-chance.tsx';

type Change = NonNullable<MetadataView['proposed']>['changes'][number];

/** A person's own edit of an asset that they otherwise see only as it was approved. */
export function OwnProposal({ asset, changes }: { asset: Asset; changes: Change[] }): ReactNode {
  const [corrected, setCorrected] = useState<Change>();
  const edit = useEdit(asset);
  const { proposal, actions } = asset;
  if (!proposal) return null;

  function takeBackTags({ from, to }: Change): void {
    const [live, proposed] = [new Set(textsIn(from)), new Set(textsIn(to))];
    edit.mutate({
      addTags: [...live.difference(proposed)],
      removeTags: [...proposed.difference(live)],
    });
  }

  const remedyFor = (change: Change): ReactNode => {
    const isTags = change.field === 'tags';
    const label = isTags ? 'Take back' : 'Correct';
    return (
      <button
        className="link"
        aria-label={`${label} ${change.field}`}
        onClick={() => (isTags ? takeBackTags(change) : setCorrected(change))}
      >
        {label}
      </button>
    );
  };
  return (
    <>
      <Notice tone={proposal.isRejected ? 'warn' : 'info'}>
        <div className="stack tight">
          {proposal.isRejected
            ? `Your edit was rejected${proposal.reason ? `: “${proposal.reason}”` : '.'}`
            : 'Your edit went to review. The asset stays as it is until that is approved.'}
          {changes.map((change) => (
            <p key={change.field}>
              {inWords(change.field)}: {lineOf(change.to)}{' '}
              {actions.includes('edit') && remedyFor(change)}
            </p>
          ))}
          {proposal.isRejected && (
            <div className="row">
              <SecondChance asset={asset} />
            </div>
          )}
        </div>
      </Notice>
      <Problem error={edit.error} />
      {corrected && (
        <FieldDialog
          asset={asset}
          field={corrected.field}
          draft={textOf(corrected.to)}
          isEdited={false}
          onClose={() => setCorrected(undefined)}
        />
      )}
    </>
  );
}
