import { filterSchema } from '../../assets/search/filter.ts';
import type { JobRequest } from './job-request.ts';

const LONGEST_SUBJECT = 300;
const LABELS: Record<string, string> = {
  q: 'the words',
  meta: 'field',
  failedStep: 'failed in',
  failedCheck: 'failed the check',
  inUse: 'approved',
  mine: 'own uploads',
  myRejected: 'own rejected changes',
  isTaught: 'examples',
};

/** What a job acts on, in a few words, such as "folder /spring, to /archive". */
export function subjectOf(request: JobRequest): string {
  if (request.action === 'undo') return 'the assets of an import';
  if (request.action === 'apply') return `version ${request.version} of the rules`;
  if (request.action === 'restage') return 'assets that wait for review';
  const { filter, seen, folders, folder, term, target, steps, edit } = request;
  if (folders) return `folder ${folders.from}, to ${folders.to}`;

  const { ids, collection, batch, samePictureAs, expiresBy, ...others } = filter;
  const conditions = Object.entries(others).flatMap(([key, value]) => {
    const label = LABELS[key] ?? key.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
    if (value === true) return label;
    const isText = typeof value === 'string' || Array.isArray(value);
    if (!isText || !(key in filterSchema.shape)) return [];
    return `${label} ${key === 'status' ? String(value).replace('_', ' ') : String(value)}`;
  });
  const which = [
    (ids ?? seen) && 'chosen assets',
    collection && 'a collection',
    batch && 'a batch',
    samePictureAs && 'copies of a picture',
    expiresBy && 'expiring assets',
    ...conditions,
  ].filter(Boolean);
  const fields = [
    ...Object.keys({ ...edit?.set, ...edit?.remove }),
    ...(edit?.revert ?? []),
    ...(edit?.addTags?.length || edit?.removeTags?.length ? ['tags'] : []),
  ];
  const how = [
    (folder ?? target) && `to ${folder ?? target}`,
    term && `as ${term}`,
    steps && `steps ${steps.join(', ')}`,
    fields.length > 0 && `changing ${fields.join(', ')}`,
  ].filter(Boolean);
  return [...(which.length > 0 ? which : ['all assets']), ...how]
    .join(', ')
    .slice(0, LONGEST_SUBJECT);
}
