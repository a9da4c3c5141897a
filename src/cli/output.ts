import type { AssetView } from '../assets/views/asset-schema.ts';

/**
 * Replaces control characters, since untrusted names and comments must not control the terminal.
 */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, ' ');
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

/** Prints rows in aligned columns. */
export function printTable(rows: string[][]): void {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  for (const row of rows) {
    const cells = row.map((cell, column) => printable(cell).padEnd(widths[column] ?? 0));
    console.log(cells.join('  ').trimEnd());
  }
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function printAssets(assets: AssetView[]): void {
  printTable(
    assets.map((asset) => [asset.id, stageOf(asset), asset.path ?? asset.name, note(asset)]),
  );
}

/** The status with extra detail: a deletion, the current step, or the approvals so far. */
export function stageOf(asset: AssetView): string {
  const { status, steps, stages, deletedAt } = asset;
  if (deletedAt) return 'deleted';
  const stage = stages.find(({ name }) => name === asset.stage);
  if (status === 'awaiting_approval' && stage && (stage.group !== null || stage.approvers > 1)) {
    const name = stage.group === null ? '' : `${stage.name}, `;
    return `${status} (${name}${stage.approvedBy.length} of ${stage.approvers})`;
  }
  const step = steps.find(({ state }) => state === 'running' || state === 'pending');
  return status === 'processing' && step ? `${status} (${step.name})` : status;
}

export function describeWithdrawal({ withdrawal }: AssetView): string {
  if (!withdrawal) return '';
  const what = withdrawal.isOfCopy ? 'The same file' : 'It';
  return `${what} was withdrawn by ${withdrawal.by}${withdrawal.comment ? `: "${withdrawal.comment}"` : ''}.`;
}

function note({ error, tags, warnings, status, failedChecks }: AssetView): string {
  if (!error && status !== 'approved' && failedChecks[0])
    return failedChecks.map(({ reason }) => reason).join(' ');
  const labels = tags.slice(0, 4).map(({ label }) => label);
  const warned = warnings.length > 0 ? ` (${counted(warnings.length, 'warning')})` : '';
  return error ?? `${labels.join(', ')}${warned}`.trim();
}
