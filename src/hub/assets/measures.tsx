import type { ReactNode } from 'react';
import type { Measure } from '../../assets/checks/config.ts';
import { keysOf } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import type { Asset } from './asset.ts';

const THRESHOLD = 0.5;

const WORDS: Record<Measure, { label: string; low: string; high: string }> = {
  sharpness: { label: 'Sharpness', low: 'Blurred', high: 'Sharp' },
  whiteBackground: { label: 'Background', low: 'Not white', high: 'White' },
  watermark: { label: 'Watermark', low: 'None found', high: 'Probably has one' },
  matchesTitle: { label: 'Subject', low: 'May not match the title', high: 'Matches the title' },
};

export function Measures({ asset: { quality } }: { asset: Asset }): ReactNode {
  const taken = keysOf(WORDS).flatMap((measure) => {
    const score = quality[measure];
    return score === null ? [] : { ...WORDS[measure], score };
  });
  if (taken.length === 0) return null;
  return (
    <Section title="Quality">
      <dl className="fields">
        {taken.map(({ label, low, high, score }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <span>{score >= THRESHOLD ? high : low}</span>
              <small>{score} of 1</small>
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
