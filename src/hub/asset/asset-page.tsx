import { Download, ExternalLink, ImageOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { isGone } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { assetUrl, fileUrl, isBusy, summaryOf, titleOf, type Asset } from '../assets/asset.ts';
import { Flags } from '../assets/flags.tsx';
import { Measures } from '../assets/measures.tsx';
import { Metadata } from '../assets/metadata.tsx';
import { Picture } from '../assets/picture.tsx';
import { Stages } from '../assets/stages.tsx';
import { Status } from '../assets/status.tsx';
import { Steps } from '../assets/steps.tsx';
import { Tags } from '../assets/tags.tsx';
import { AddToCollection } from '../collections/add-to-collection.tsx';
import { hasRole, useSession } from '../session/session.ts';
import { ShareButton } from '../shares/share-button.tsx';
import { joined } from '../ui/format.ts';
import { Page, Section } from '../ui/page.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { AssetActions } from './asset-actions.tsx';
import { AuditTrail } from './audit-trail.tsx';
import { Galleries } from './galleries.tsx';
import { HoldOffer } from './hold-offer.tsx';
import { Renditions } from './renditions.tsx';
import { SimilarPictures } from './similar-pictures.tsx';
import { Versions } from './versions.tsx';

export function AssetPage({ id }: { id: string }): ReactNode {
  const { user } = useSession();
  const query = useGet(assetUrl({ id }), (asset) => (isBusy(asset) ? 1000 : 10_000));
  const asset = query.data;
  if (isGone(query.error)) {
    return (
      <Page title="Asset">
        <Empty icon={ImageOff} title="This asset is not available">
          <p>It may have been taken down, deleted or moved, or the address may be wrong.</p>
          <Link className="button" href="/library">
            Go to the library
          </Link>
        </Empty>
      </Page>
    );
  }
  const lead = asset && (
    <>
      <Status asset={asset} /> {joined(summaryOf(asset), asset.path)}
    </>
  );
  const actions = asset && (
    <>
      {asset.bytes !== null && (
        <a className="button" href={fileUrl(asset)} download>
          <Download aria-hidden /> Download
        </a>
      )}
      {asset.type?.startsWith('image/') && (
        <a
          className="button"
          href={`${fileUrl(asset)}&withMetadata=true`}
          title="A copy with the current title, keywords and rights written into it"
          download
        >
          With metadata
        </a>
      )}
      {hasRole(user, 'contributor') && <AddToCollection assets={[asset]} />}
      {asset.actions.includes('share') && <ShareButton what={{ assetIds: [id] }} />}
    </>
  );
  return (
    <Page title={asset ? titleOf(asset) : 'Asset'} lead={lead} actions={actions}>
      <Loaded query={query}>{(loaded) => <Details asset={loaded} />}</Loaded>
    </Page>
  );
}

function Details({ asset }: { asset: Asset }): ReactNode {
  // The API sends no steps to a user who may see only the approved snapshot.
  const seesHistory = asset.steps.length > 0;
  const workflow = asset.workflowUrl && (
    <a className="button quiet compact" href={asset.workflowUrl} target="_blank" rel="noreferrer">
      Open in Temporal <ExternalLink aria-hidden />
    </a>
  );

  return (
    <div className="asset">
      <Picture asset={asset} size="preview" />
      <div className="asset-facts">
        <InUse asset={asset} />
        <Flags asset={asset} />
        {asset.holds[0] && <HoldOffer asset={asset} reason={asset.holds[0].reason} />}
        <Stages asset={asset} />
        <Tags asset={asset} />
        <Metadata asset={asset} />
        <Measures asset={asset} />
        {seesHistory && (
          <Section title="Steps" actions={workflow}>
            <Steps asset={asset} isTimeline />
            <AssetActions asset={asset} />
          </Section>
        )}
      </div>
      <div className="asset-history">
        <Galleries key={asset.id} asset={asset} />
        <SimilarPictures key={`${asset.version} ${asset.taggedBy}`} asset={asset} />
        <Renditions asset={asset} />
        {seesHistory && <Versions asset={asset} />}
        {seesHistory && <AuditTrail asset={asset} />}
      </div>
    </div>
  );
}

/** Says how what viewers get differs from what is on this page. */
function InUse({ asset }: { asset: Asset }): ReactNode {
  const { availability, live, version, revision, proposal } = asset;
  if (availability === 'embargoed')
    return <Notice tone="info">It is under embargo, so it cannot be shared yet.</Notice>;
  if (availability !== 'public' || !live || live.revision === revision) return null;
  if (live.version !== version)
    return (
      <Notice tone="info">
        Version {live.version} stays in use until a newer one is approved.
      </Notice>
    );
  return (
    <Notice tone="info">
      This page shows a change{proposal && ` by ${proposal.by}`} that{' '}
      {proposal?.isRejected ? 'was rejected' : 'is not approved yet'}. Viewers get what was approved
      before.
    </Notice>
  );
}
