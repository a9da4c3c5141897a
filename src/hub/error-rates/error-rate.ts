import type { SourceView } from '../../assets/checks/spot-checks.ts';
import { countOf, formatShare } from '../ui/format.ts';

export function intervalOf({ low, high }: SourceView['errorRate']): string {
  return `${formatShare(low)} to ${formatShare(high)}`;
}

export function standingOf(source: SourceView): string {
  const { errorRate, maxErrorRate, checksToSettle } = source;
  const limit = formatShare(maxErrorRate);
  if (source.isStopped) return 'Automatic approval is stopped.';
  if (errorRate.high <= maxErrorRate) return `The error rate is under ${limit}.`;
  if (errorRate.low > maxErrorRate) return `The error rate is above ${limit}.`;
  if (checksToSettle === null) return `The error rate is too near ${limit} to tell.`;
  return `${countOf(checksToSettle, 'more check')} would tell whether it is under ${limit}.`;
}
