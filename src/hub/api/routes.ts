import type { z } from 'zod';
import type { TokenView } from '../../assets/access/credentials.ts';
import type { UserView } from '../../assets/access/users.ts';
import type { changeSchema } from '../../assets/approval/changes.ts';
import type { SourceView } from '../../assets/checks/spot-checks.ts';
import type { FacetCounts } from '../../assets/search/count-facets.ts';
import type { Proof } from '../../assets/signals/proofs.ts';
import type { TermView } from '../../assets/teaching/terms.ts';
import type { AssetPage, AssetView } from '../../assets/views/asset-schema.ts';
import type { AuditPage } from '../../assets/views/audit.ts';
import type { GalleryView } from '../../assets/views/galleries.ts';
import type { Namesakes } from '../../assets/views/namesakes.ts';
import type { MetadataView, VersionView } from '../../http/routes/asset-history.ts';
import type { Addition, CollectionView } from '../../http/routes/collections.ts';
import type { UndeliveredList } from '../../http/routes/events.ts';
import type { ImportList } from '../../http/routes/imports.ts';
import type { Closure } from '../../http/routes/operations.ts';
import type { NewShare, ShareView } from '../../http/routes/shares.ts';
import type { Session } from '../../http/routes/sign-in.ts';
import type { SourceRecord } from '../../http/routes/spot-checks.ts';
import type { NewToken } from '../../http/routes/users.ts';
import type { FailureGroup } from '../../operations/failures.ts';
import type { healthSchema } from '../../operations/health.ts';
import type { Job } from '../../operations/jobs/jobs.ts';
import type { ProcessingStatus } from '../../operations/processing-status.ts';
import type { Queue } from '../../operations/queue.ts';
import type { RulesStatus } from '../../operations/rules-status.ts';
import type { TaggingStatus } from '../../operations/tagging-status.ts';
import type { OpenApi } from './openapi.ts';

export interface List<Item> {
  items: Item[];
}

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export type AssetUrl = `/api/assets/${string}`;

/** The routes that answer with the job that they start. */
export type JobUrl = '/api/jobs' | '/api/folders/move' | `/api/imports/${string}/undo`;

/** Each request whose reply the hub reads, with the type of the server's schema for it. The first match counts. */
type Routes = [
  [`${Method} /auth/${string}`, Session],
  ['GET /health', z.output<typeof healthSchema>],
  [`GET /api/assets?${string}`, AssetPage],
  [`GET ${AssetUrl}/audit?${string}`, AuditPage],
  [`GET ${AssetUrl}/changes`, List<z.output<typeof changeSchema>>],
  [`GET ${AssetUrl}/galleries`, List<GalleryView>],
  [`GET ${AssetUrl}/metadata`, MetadataView],
  [`GET ${AssetUrl}/versions`, List<VersionView>],
  [`PATCH ${AssetUrl}/metadata` | `POST ${AssetUrl}/decision`, AssetView],
  [`POST ${AssetUrl}/proof`, Proof],
  [`GET ${AssetUrl}/${string}`, unknown],
  [`GET ${AssetUrl}`, AssetView],
  ['GET /api/closure', Closure],
  ['GET /api/collections', List<CollectionView>],
  ['POST /api/collections', CollectionView],
  [`POST /api/collections/${string}/add`, Addition],
  [`GET /api/events/undelivered?${string}`, UndeliveredList],
  [`GET /api/facets${'' | `?${string}`}`, FacetCounts],
  ['GET /api/failures', List<FailureGroup>],
  ['GET /api/imports', ImportList],
  ['GET /api/jobs', List<Job>],
  [`GET /api/jobs/${string}` | `POST ${JobUrl}`, Job],
  ['GET /api/openapi.json', OpenApi],
  ['GET /api/processing', ProcessingStatus],
  ['GET /api/queue', Queue],
  ['GET /api/rules', RulesStatus],
  ['GET /api/shares', List<ShareView>],
  ['POST /api/shares', NewShare],
  ['GET /api/spot-checks', List<SourceView>],
  [`GET /api/spot-checks/${string}`, SourceRecord],
  ['GET /api/tagging', TaggingStatus],
  ['GET /api/taxonomy', List<string>],
  ['GET /api/terms', List<TermView>],
  [`GET /api/terms/${string}/suggestions?${string}`, AssetPage],
  [`GET /api/terms/${string}`, TermView],
  ['GET /api/tokens', List<TokenView>],
  ['POST /api/tokens', NewToken],
  ['POST /api/uploads/existing', List<Namesakes>],
  ['GET /api/users', List<UserView>],
];

/** The reply to a request such as `GET /api/queue`. It is `unknown` for one that is not listed. */
export type ReplyTo<Request, Rest = Routes> = Rest extends [
  [infer Route, infer Reply],
  ...infer Others,
]
  ? Request extends Route
    ? Reply
    : ReplyTo<Request, Others>
  : unknown;
