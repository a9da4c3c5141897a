import { X } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { Link } from 'wouter';
import { hasRole, useSession } from '../session/session.ts';
import { tagsIn, TermOptions } from '../taxonomy/term-options.tsx';
import { Form } from '../ui/form.tsx';
import { Section } from '../ui/page.tsx';
import { useToast } from '../ui/toasts.tsx';
import type { Asset } from './asset.ts';
import { EditWarning, useWarnedEdit } from './edit-warning.tsx';
import { useEdit } from './edits.ts';

const ORIGINS = { name: 'by name', examples: 'from examples' };

export function Tags({
  asset,
  onEdited,
}: {
  asset: Asset;
  onEdited?: (asset: Asset) => void;
}): ReactNode {
  const [draft, setDraft] = useState('');
  const edit = useEdit(asset, onEdited);
  const toast = useToast();
  // Leaving the field saves its tag, so the person may be at another asset by the time that fails.
  const { ask, question } = useWarnedEdit(asset, (change) => {
    edit.mutateAsync(change).catch((error: Error) => {
      setDraft((typed) => typed || (change.addTags ?? []).join(', '));
      toast({ text: error.message, isError: true });
    });
  });
  const isEditable = asset.actions.includes('edit');
  const options = useId();
  const offersTerms = hasRole(useSession().user, 'approver');

  function add(): void {
    const addTags = tagsIn(draft);
    if (addTags.length === 0) return;
    setDraft('');
    ask({ addTags });
  }

  return (
    <Section title="Tags and terms">
      {asset.terms.length + asset.tags.length === 0 && <p className="muted">None yet.</p>}
      <ul className="chips" aria-label="Terms">
        {asset.terms.map((term) => (
          <li key={term}>
            <Link className="chip term" href={`/library?${new URLSearchParams({ term })}`}>
              {term.replaceAll(' > ', ' › ')}
            </Link>
          </li>
        ))}
      </ul>
      <ul className="chips" aria-label="Tags">
        {asset.tags.map(({ label, confidence, from }) => (
          <li key={label} className="chip">
            {label}
            {(confidence < 1 || from) && (
              <small>
                {Math.round(confidence * 100)}%{from && ` ${ORIGINS[from]}`}
              </small>
            )}
            {isEditable && (
              <button
                aria-label={`Remove the tag ${label}`}
                disabled={edit.isPending}
                onClick={() => ask({ removeTags: [label] })}
              >
                <X aria-hidden />
              </button>
            )}
          </li>
        ))}
      </ul>
      {isEditable && (
        <Form onSubmit={add}>
          <input
            aria-label="Add a tag"
            placeholder={`Add a ${offersTerms ? 'term or a ' : ''}tag, and press Enter`}
            list={offersTerms ? options : undefined}
            autoComplete="off"
            enterKeyHint="done"
            value={draft}
            // A field keeps the focus while its window is in the background.
            onBlur={({ target }) => document.activeElement !== target && add()}
            onKeyDown={({ key, currentTarget }) => {
              if (key !== 'Escape') return;
              flushSync(() => setDraft(''));
              currentTarget.blur();
            }}
            onChange={({ target }) => setDraft(target.value)}
          />
          {offersTerms && <TermOptions id={options} typed={draft} />}
        </Form>
      )}
      {isEditable && <EditWarning asset={asset} />}
      {question}
    </Section>
  );
}
