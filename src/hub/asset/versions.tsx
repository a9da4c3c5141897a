import { Upload } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { VersionView } from '../../http/routes/asset-history.ts';
import { request } from '../api/client.ts';
import { useChange, useGet } from '../api/queries.ts';
import { assetUrl, fileUrl, type Asset } from '../assets/asset.ts';
import { outcomeOfSameFile } from '../assets/outcomes.ts';
import { Action } from '../ui/action.tsx';
import { FileButton } from '../ui/file-button.tsx';
import { formatBytes, formatTime, joined } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Loaded, Problem } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { useToast } from '../ui/toasts.tsx';
import { sendFile } from '../upload/send-file.ts';

export function Versions({ asset }: { asset: Asset }): ReactNode {
  const url = `${assetUrl(asset)}/versions` as const;
  const versions = useGet(url, 5000);
  const [sent, setSent] = useState(0);
  const toast = useToast();
  const upload = useChange(async (file: File) => {
    const received = await sendFile({ file, versionOf: asset }, setSent);
    const text = outcomeOfSameFile(asset, received);
    if (text) toast({ text });
  });

  const add = asset.actions.includes('sendVersion') && (
    <FileButton disabled={upload.isPending} onPick={([file]) => upload.mutate(file!)}>
      <Upload aria-hidden /> Upload a new version
    </FileButton>
  );
  const columns: Record<string, (version: VersionView) => ReactNode> = {
    Version: ({ version, isLive }) => (
      <>
        {version} {isLive && <span className="badge good">In use</span>}
      </>
    ),
    File: ({ version, name, bytes }) => (
      <>
        <a href={fileUrl({ id: asset.id, version })} download>
          {name}
        </a>{' '}
        <small>{formatBytes(bytes)}</small>
      </>
    ),
    Received: ({ receivedAt, receivedBy }) => joined(formatTime(receivedAt), receivedBy),
    Actions: ({ version }) =>
      asset.actions.includes('sendVersion') &&
      version !== asset.version && (
        <Action
          className="compact"
          label={`Restore version ${version}`}
          run={() => request('POST', `${url}/${version}/restore`)}
          done={`Version ${version} was restored, as the newest.`}
        >
          Restore
        </Action>
      ),
  };
  return (
    <Section title="Versions" actions={add}>
      {upload.isPending && <progress aria-label="Sending the new version" value={sent} />}
      <Problem error={upload.error} />
      <Loaded query={versions}>
        {({ items }) => (
          <Table
            label="Versions"
            rows={items}
            keyOf={({ version }) => version}
            columns={columns}
            empty="The file has not arrived yet."
          />
        )}
      </Loaded>
    </Section>
  );
}
