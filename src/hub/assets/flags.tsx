import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Notice } from '../ui/states.tsx';
import type { Asset } from './asset.ts';
import { labelOfCheck } from './checks.ts';

/** What a person should know before they use an asset, or decide on it. */
export function Flags({ asset }: { asset: Asset }): ReactNode {
  return (
    <>
      {asset.availability === 'held' && asset.holds.length === 0 && (
        <Notice tone="bad">It is on hold, so it cannot be published or shared.</Notice>
      )}
      {asset.holds.map(({ by, reason, at }) => (
        <Notice key={by + at} tone="bad">
          Put on hold by {by}: “{reason}”
        </Notice>
      ))}
      {asset.withdrawal && (
        <Notice tone="warn">
          {asset.withdrawal.isOfCopy ? 'The same file was withdrawn' : 'Withdrawn'} by{' '}
          {asset.withdrawal.by}
          {asset.withdrawal.comment && `: “${asset.withdrawal.comment}”`}. Approving it brings it
          back.
        </Notice>
      )}
      {asset.failedChecks.map(({ name, reason }) => (
        <Notice key={name} tone="warn">
          {reason} <small>(Check: {labelOfCheck(name)})</small>
        </Notice>
      ))}
      {asset.error && <Notice tone="bad">{asset.error}</Notice>}
      {asset.incoming?.error && (
        <Notice tone="bad">The new version could not be fetched. {asset.incoming.error}</Notice>
      )}
      {asset.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {asset.duplicateOf && (
        <Notice tone="warn">
          This is a duplicate of <Link href={`/assets/${asset.duplicateOf}`}>an earlier asset</Link>
          .
        </Notice>
      )}
      {asset.nearDuplicateOf && (
        <Notice tone="warn">
          This is the same picture as{' '}
          <Link href={`/assets/${asset.nearDuplicateOf}`}>an earlier asset</Link>, in another size
          or quality.
        </Notice>
      )}
      {asset.decisions.map(({ approver, decision, comment, decidedAt, verified }) => (
        <Notice key={approver + decidedAt} tone="info">
          {decision === 'approve' ? 'Approved' : 'Rejected'} by {approver}
          {!verified && ' (name not verified)'}
          {comment && `: “${comment}”`}
        </Notice>
      ))}
    </>
  );
}
