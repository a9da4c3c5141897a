import { sql, type RawBuilder } from 'kysely';
import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { shortText } from '../../platform/validation.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import { ADMIN } from '../access/caller.ts';
import { RANK_OF_DRAW } from '../checks/drawn.ts';
import { numberInSql, SORT_KEYS } from '../indexing/sort-keys.ts';
import type { Filter } from './filter.ts';
import { parseQuery } from './query.ts';
import { countUpTo, scopesFor, type SearchScope, type Source } from './scopes.ts';

export const sortSchema = shortText(200)
  .regex(/^-?[^-]/, "expected a field's name, with one minus before it for the reverse order")
  .describe(
    `createdAt, ${SORT_KEYS.join(', ')} or any numeric field. A minus reverses the order. ` +
      'By default, exact phrases come first, and then the newest',
  );
type Sort = z.output<typeof sortSchema>;

/** The order of the assets that wait for a spot check. */
const DRAW = Symbol('draw');

export interface Page {
  assets: Asset[];
  total: number;
  /** Counting stopped at `countTo`, and there are more. */
  isCapped: boolean;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

interface Paging {
  limit: number;
  cursor?: string;
  sort?: Sort;
  countTo?: number;
}

/** An asset, with the value that it is ordered by before its `seq`. */
type Row = Asset & { sortValue: string | number };

const positionSchema = z.tuple([
  z.int().min(1),
  z.union([z.number(), z.string().regex(/^[^\0]*$/)]),
]);
type Position = z.output<typeof positionSchema>;

export function noSuchCursor(): Refusal {
  return new Refusal('invalid', 'cursor: expected the `next` of an earlier page of this search.');
}

export async function findAssets(
  source: Source,
  filter: Filter,
  { limit, cursor, sort, countTo = 10_000 }: Paging,
  caller = ADMIN,
): Promise<Page> {
  const after = cursor === undefined ? undefined : positionIn(cursor, sort);
  const scopes = scopesFor(source, filter, caller);
  const rows: Row[] = [];
  const { closer } = parseQuery(filter.q ?? '');
  if (sort === undefined && closer.length > 0) {
    for (let tier = closer.length; tier >= 0; tier--) {
      if (rows.length > limit || (after && tier > Number(after[1]))) continue;
      const tierScopes = scopesFor(source, { ...filter, closeness: tier }, caller);
      const found = await rowsOf(
        tierScopes,
        '-createdAt',
        after?.[1] === tier ? after : undefined,
        limit + 1,
      );
      rows.push(...found.map((row) => ({ ...row, sortValue: tier })));
    }
  } else {
    rows.push(
      ...(await rowsOf(scopes, sort ?? (filter.spotCheck ? DRAW : '-createdAt'), after, limit + 1)),
    );
  }

  const total = await countUpTo(source, scopes, countTo + 1);
  const last = rows[limit - 1];
  return {
    assets: rows.slice(0, limit),
    total: Math.min(total, countTo),
    isCapped: total > countTo,
    next: last && rows.length > limit ? cursorAfter(last) : null,
  };
}

async function rowsOf(
  scopes: SearchScope[],
  sort: Sort | typeof DRAW,
  after: Position | undefined,
  most: number,
): Promise<Row[]> {
  const isReversed = sort !== DRAW && sort.startsWith('-');
  const [direction, beyond] = isReversed ? (['desc', '<'] as const) : (['asc', '>'] as const);
  const key = sort === DRAW ? undefined : sortKeyOf(sort.slice(Number(isReversed)), isReversed);
  const value = sort === DRAW ? RANK_OF_DRAW : key;
  const rows: Row[] = [];
  for (const { query, order, index } of scopes) {
    const columns = value ? [value, sql.ref(key ? 'sortKeys.seq' : order)] : [sql.ref(order)];
    let page = query
      .selectAll('assets')
      .select(sql<Row['sortValue']>`${value ?? sql.lit(0)}`.as('sortValue'));
    if (key)
      page = page
        .innerJoin('sortKeys', 'sortKeys.seq', 'assets.seq')
        .where('searchIndex', '=', index);
    if (after) {
      const values = value ? [after[1], after[0]] : [after[0]];
      page = page.where(sql`(${sql.join(columns)})`, beyond, sql`(${sql.join(values)})`);
    }
    for (const column of columns) page = page.orderBy(column, direction);
    rows.push(...(await page.limit(most).execute()));
  }
  if (scopes.length === 1) return rows;
  return rows
    .sort((one, other) => (direction === 'asc' ? compare(one, other) : compare(other, one)))
    .slice(0, most);
}

/** The order of arrival needs no key. Assets that lack a field come last in both directions. */
function sortKeyOf(field: string, isReversed: boolean): RawBuilder<unknown> | undefined {
  if (field === 'createdAt') return undefined;
  if (SORT_KEYS.some((key) => key === field)) return sql.ref(`sortKeys.${field}`);
  return numberInSql(field, isReversed ? -Number.MAX_VALUE : Number.MAX_VALUE);
}

/** Compares text by its bytes, as the catalog does. */
function compare(one: Row, other: Row): number {
  const byValue =
    typeof one.sortValue === 'string'
      ? Buffer.compare(Buffer.from(one.sortValue), Buffer.from(String(other.sortValue)))
      : one.sortValue - Number(other.sortValue);
  return byValue || one.seq - other.seq;
}

function cursorAfter({ seq, sortValue }: Row): string {
  return sortValue === 0
    ? String(seq)
    : `${seq}.${Buffer.from(JSON.stringify(sortValue)).toString('base64url')}`;
}

function positionIn(cursor: string, sort: Sort | undefined): Position {
  const [seq, encoded] = cursor.split('.');
  try {
    const value: unknown = encoded ? JSON.parse(Buffer.from(encoded, 'base64url').toString()) : 0;
    const position = positionSchema.parse([Number(seq), value]);
    const isText = /^-?(name|takenAt)$/.test(sort ?? '');
    const isWhole = !sort || SORT_KEYS.some((key) => key === sort.replace(/^-/, ''));
    if (
      isText ? typeof value === 'string' : (isWhole ? Number.isSafeInteger : Number.isFinite)(value)
    )
      return position;
  } catch {
    // Every kind of malformed cursor gets the same answer.
  }
  throw noSuchCursor();
}
