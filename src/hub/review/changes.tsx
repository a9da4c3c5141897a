import type { ReactNode } from 'react';
import { useGet } from '../api/queries.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { lineOf } from '../assets/field-text.ts';
import { inWords } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';

/** What approving would change, beside what is live. */
export function Changes({ asset }: { asset: Asset }): ReactNode {
  const { data } = useGet(`${assetUrl(asset)}/changes`, 2000);
  if (!data) return null;
  return (
    <Section title="What changed">
      {data.items.length === 0 && (
        <p className="muted">The metadata is the same as what is live.</p>
      )}
      <dl className="fields">
        {data.items.map(({ field, from, to }) => (
          <div key={field}>
            <dt>{inWords(field)}</dt>
            <dd>
              <span className="stack tight">
                <span className="muted">Live: {lineOf(from)}</span>
                <span>New: {lineOf(to)}</span>
              </span>
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
