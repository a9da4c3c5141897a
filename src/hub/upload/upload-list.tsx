import { File, X } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { Link } from 'wouter';
import { SecondChance } from '../assets/second-chance.tsx';
import { Flags } from '../assets/flags.tsx';
import { outcomeOfSameFile } from '../assets/outcomes.ts';
import { Picture } from '../assets/picture.tsx';
import { Status } from '../assets/status.tsx';
import { Steps } from '../assets/steps.tsx';
import { countOf, formatBytes, joined } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { useUploads, type Upload } from './uploads.tsx';

export function UploadList(): ReactNode {
  const { uploads, retry, dismiss } = useUploads();
  if (uploads.length === 0) return null;
  const received = uploads.filter(({ assetId }) => assetId).length;
  const failed = uploads.filter(({ error, delivery }) => error && delivery);
  const mayReview = uploads.some(
    ({ asset }) => asset?.status === 'awaiting_approval' && asset.actions.includes('approve'),
  );

  const actions = (
    <>
      {failed.length > 0 && (
        <button className="button" onClick={() => failed.forEach(retry)}>
          Try {countOf(failed.length, 'file')} again
        </button>
      )}
      {mayReview && (
        <Link className="button primary" href="/review">
          Review them
        </Link>
      )}
    </>
  );
  const lead = <span role="status">{`${received} of ${uploads.length} received`}</span>;
  return (
    <Section title="Your uploads" lead={lead} actions={actions}>
      <ul className="rows">
        {uploads.map((upload) => (
          <Row key={upload.key} upload={upload} onDismiss={dismiss} />
        ))}
      </ul>
    </Section>
  );
}

const Row = memo(function Row({
  upload,
  onDismiss,
}: {
  upload: Upload;
  onDismiss: (upload: Upload) => void;
}): ReactNode {
  const { name, bytes, delivery, asset, received, sent = 0, error } = upload;
  const version = asset && asset.version > 1 && `Version ${asset.version}`;
  const sameFile =
    received && delivery?.versionOf && outcomeOfSameFile(delivery.versionOf, received);
  return (
    <li className="with-thumbnail">
      {asset ? (
        <Picture asset={asset} size="thumbnail" />
      ) : (
        <span className="picture thumbnail">
          <File aria-hidden />
        </span>
      )}
      <div className="stack tight grow">
        <div className="row">
          <strong>{asset ? <Link href={`/assets/${asset.id}`}>{name}</Link> : name}</strong>
          <small>{joined(formatBytes(bytes), version, asset?.path)}</small>
        </div>
        {!asset && !error && <progress aria-label={`Sending ${name}`} value={sent} />}
        {asset && <Steps asset={asset} />}
        {sameFile && <Notice tone="info">{sameFile}</Notice>}
        {asset && <Flags asset={asset} />}
        {asset && (
          <div className="row">
            <SecondChance asset={asset} />
          </div>
        )}
        {error && (
          <Notice tone="bad">
            {error} {!delivery && 'To send it, choose the file again.'}
          </Notice>
        )}
      </div>
      {asset && <Status asset={asset} />}
      {error && (
        <button
          className="button quiet icon compact"
          aria-label={`Dismiss ${name}`}
          onClick={() => onDismiss(upload)}
        >
          <X aria-hidden />
        </button>
      )}
    </li>
  );
});
