import { Pencil, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useGet } from '../api/queries.ts';
import { useSession } from '../session/session.ts';
import { inWords } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Problem } from '../ui/states.tsx';
import { assetUrl, type Asset } from './asset.ts';
import { useWarnedEdit } from './edit-warning.tsx';
import { useEdit } from './edits.ts';
import { FieldDialog } from './field-dialog.tsx';
import { textOf } from './field-text.ts';
import { OwnProposal } from './own-proposal.tsx';
import { valueInWords } from './value-words.ts';

const SOURCES: Record<string, string> = {
  edited: 'Edited',
  supplied: 'Supplied',
  lookup: 'Looked up',
  sidecar: 'Sidecar',
  embedded: 'In the file',
  carried: 'From an earlier version',
  license: 'End of the licence',
  model: 'Model',
  derived: 'Derived',
};

export function Metadata({
  asset,
  onEdited,
}: {
  asset: Asset;
  onEdited?: (asset: Asset) => void;
}): ReactNode {
  const { knownFields } = useSession();
  const [editing, setEditing] = useState<string>();
  const { data } = useGet(`${assetUrl(asset)}/metadata`, 5000);
  const sources = new Map(data?.items.map(({ field, source }) => [field, source]));
  const order = [...knownFields.map(({ name }) => name), ...Object.keys(SOURCES)];
  const rankOf = (field: string): number =>
    [field, sources.get(field), 'model']
      .map((key) => order.indexOf(key ?? ''))
      .find((rank) => rank >= 0)!;
  const fields = Object.keys(asset.metadata).sort((a, b) => rankOf(a) - rankOf(b));
  const sourceOf = (field: string, source = sources.get(field) ?? ''): string | undefined =>
    source.startsWith('step ') ? inWords(source) : SOURCES[source];

  const isEditable = asset.actions.includes('edit');
  const edit = useEdit(asset, onEdited);
  const { ask, question } = useWarnedEdit(asset, edit.mutate);

  const add = isEditable && (
    <button className="button quiet compact" onClick={() => setEditing('')}>
      <Plus aria-hidden /> Add a field
    </button>
  );
  return (
    <Section title="Metadata" actions={add}>
      {data?.proposed && <OwnProposal asset={asset} changes={data.proposed.changes} />}
      {fields.length === 0 && <p className="muted">None yet.</p>}
      <dl className="fields">
        {fields.map((field) => (
          <div key={field}>
            <dt>{inWords(field)}</dt>
            <dd>
              <Value field={field} value={asset.metadata[field]} />
              <small>{sourceOf(field)}</small>
              {isEditable && (
                <button
                  className="button quiet icon compact"
                  aria-label={`Edit ${field}`}
                  onClick={() => setEditing(field)}
                >
                  <Pencil aria-hidden />
                </button>
              )}
            </dd>
          </div>
        ))}
        {isEditable &&
          data?.hidden.map((field) => (
            <div key={field}>
              <dt>{inWords(field)}</dt>
              <dd>
                <span className="muted">Removed</span>
                <button
                  className="button quiet compact"
                  aria-label={`Bring back ${field}`}
                  disabled={edit.isPending}
                  onClick={() => ask({ revert: [field] })}
                >
                  Bring back
                </button>
              </dd>
            </div>
          ))}
      </dl>
      <Problem error={edit.error} />
      {question}
      {editing !== undefined && (
        <FieldDialog
          asset={asset}
          field={editing}
          isEdited={sources.get(editing) === 'edited'}
          onEdited={onEdited}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Section>
  );
}

function Value({ field, value }: { field: string; value: unknown }): ReactNode {
  const texts = [value].flat().map(textOf);
  if (field === 'dominantColors' && texts.every((text) => /^#[\da-f]{6}$/i.test(text))) {
    return (
      <span className="row tight">
        {texts.map((color) => (
          <span
            key={color}
            className="swatch"
            role="img"
            aria-label={color}
            title={color}
            style={{ backgroundColor: color }}
          />
        ))}
      </span>
    );
  }
  return <span>{valueInWords(field, value)}</span>;
}
