import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { ExceptionsPage } from './exceptions/exceptions-page.tsx';
import { ReviewPage } from './review/review-page.tsx';
import { SourcePage } from './error-rates/source-page.tsx';
import { SourcesPage } from './error-rates/sources-page.tsx';
import { SpotChecksPage } from './spot-checks/spot-checks-page.tsx';

export function ReviewViews(): ReactNode {
  const [search] = useSearchParams();
  const source = search.get('source');
  switch (search.get('view') ?? '') {
    case 'exceptions':
      return <ExceptionsPage check={search.get('check')} />;
    case 'spot-checks':
      return <SpotChecksPage key={source} source={source} />;
    case 'sources':
      return source ? <SourcePage key={source} name={source} /> : <SourcesPage />;
    default:
      return <ReviewPage />;
  }
}
