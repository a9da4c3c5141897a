import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { DialogButton } from '../ui/dialog-button.tsx';
import type { Selection } from './selection.ts';

/** Counts the ticks, and lists them, since a ticked asset may be in another search or be gone. */
export function SelectedList({
  selection,
  shown,
}: {
  selection: Selection;
  shown: { id: string }[];
}): ReactNode {
  const onScreen = new Set(shown.map(({ id }) => id));
  const hidden = selection.assets.filter(({ id }) => !onScreen.has(id));
  const label = (
    <>
      {selection.assets.length.toLocaleString()} selected
      {hidden.length > 0 && (
        <span className="badge warn">{hidden.length.toLocaleString()} not shown</span>
      )}
    </>
  );
  return (
    <DialogButton className="quiet" label={label} title="Selected assets">
      {() => (
        <ul className="chips" aria-label="Selected assets">
          {[...new Set([...hidden, ...selection.assets])].map((asset) => (
            <li key={asset.id} className="chip">
              {asset.name} {!onScreen.has(asset.id) && <small>not shown</small>}
              <button aria-label={`Untick ${asset.name}`} onClick={() => selection.remove(asset)}>
                <X aria-hidden />
              </button>
            </li>
          ))}
        </ul>
      )}
    </DialogButton>
  );
}
