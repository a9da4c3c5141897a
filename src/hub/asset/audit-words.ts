import type { AuditEntry } from '../../assets/views/audit.ts';
import { textsIn } from '../assets/field-text.ts';
import { valueInWords } from '../assets/value-words.ts';
import { formatTime, inWords, joined } from '../ui/format.ts';

// The API's summaries keep the ids and exact times that a program needs.

const LONGEST_VALUE = 100;
const ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;
const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g;

const TITLES: Record<string, string> = {
  shared: 'Shared by a link',
  share_revoked: 'A link to it ended',
  updated: 'Edited',
  moved: 'Filed',
  held: 'Put on hold',
};

function isChange(value: unknown): value is { field: string; from: unknown; to: unknown } {
  return value instanceof Object && 'field' in value;
}

function detailOf({ type, summary, detail }: AuditEntry): string {
  if (type === 'share_revoked') return '';
  if (type === 'shared') return `until ${valueInWords('expiresAt', detail.expiresAt)}`;
  if (type === 'decision') {
    const stages = textsIn(detail.stage).filter((stage) => stage !== 'approval');
    const comments = textsIn(detail.comment).map((comment) => `“${comment}”`);
    return joined(inWords(textsIn(detail.decision).join()), ...stages, ...comments);
  }
  const changes = [detail.changes].flat().filter(isChange);
  if (changes.length === 0)
    return summary.replace(ID, '…').replace(TIME, (time) => formatTime(time));
  return changes
    .map(({ field, from, to }) => {
      const sides = [from, to].map(
        (side) => valueInWords(field, side).slice(0, LONGEST_VALUE) || 'nothing',
      );
      return `${inWords(field)}: ${sides.join(' → ')}`;
    })
    .join('; ');
}

export function entryInWords(entry: AuditEntry): { title: string; detail: string; actor: string } {
  const actor = entry.actor.startsWith('visitor of share ')
    ? 'Someone with a link'
    : entry.actor.replace(ID, '').trim();
  return { title: TITLES[entry.type] ?? inWords(entry.type), detail: detailOf(entry), actor };
}
