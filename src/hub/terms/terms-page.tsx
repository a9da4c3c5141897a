import { GraduationCap } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { StartedJobList, useStartedJobs } from '../jobs/started-jobs.tsx';
import { Action } from '../ui/action.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { TermPanel } from './term-panel.tsx';
import { TermTree } from './term-tree.tsx';
import { useTerms, useWhyUnteachable } from './terms.ts';

const RESCORE = { action: 'reprocess', steps: ['tag'], filter: {} };

export function TermsPage(): ReactNode {
  const chosen = useSearchParams()[0].get('term') ?? '';
  const terms = useTerms();
  const jobs = useStartedJobs();
  const obstacle = useWhyUnteachable();
  return (
    <Page
      title="Terms"
      lead="Teach the model your own products, logos and kinds of shot."
      isWide
      actions={
        !obstacle && (
          <Action run={() => jobs.start('/api/jobs', RESCORE)}>Update existing assets</Action>
        )
      }
    >
      {obstacle && <Notice tone="warn">{obstacle}</Notice>}
      <StartedJobList jobs={jobs} />
      <div className="terms">
        <div>
          <Loaded query={terms}>{({ items }) => <TermTree terms={items} chosen={chosen} />}</Loaded>
        </div>
        {chosen ? (
          <TermPanel key={chosen} path={chosen} isTeachable={!obstacle} />
        ) : (
          !obstacle && (
            <Empty icon={GraduationCap} title="Choose a term to teach">
              <p>
                Mark about five pictures that show it. New uploads then get the term at once, and
                “Update existing assets” gives it to the rest.
              </p>
            </Empty>
          )
        )}
      </div>
    </Page>
  );
}
