import { sql, type Expression, type RawBuilder, type SqlBool } from 'kysely';
import type { Asset } from '../../storage/catalog/tables.ts';

// The queue of spot checks, as parts of a query on `assets`.

function partOfDraw(name: keyof NonNullable<Asset['spotCheck']>): RawBuilder<string> {
  return sql`(json(assets.spot_check) ->> ${sql.lit(name)})`;
}

/** The queue is in random order, so that the sample is fair wherever people stop. */
export const RANK_OF_DRAW = sql`cast(${partOfDraw('rank')} as integer)`;

/** Leaves out what was approved before its source was last resumed, since a verdict on that would not count. */
export function waitsForSpotCheck(source: string | undefined): Expression<SqlBool> {
  return sql`assets.spot_check is not null and assets.retired_at is null
    ${source === undefined ? sql`` : sql`and ${partOfDraw('source')} = ${source}`}
    and not exists (select 1 from spot_checks where source = ${partOfDraw('source')}
      and resumed_at > ${partOfDraw('approvedAt')})`;
}
