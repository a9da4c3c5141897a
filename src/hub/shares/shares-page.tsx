import { Link2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ShareView } from '../../http/routes/shares.ts';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { assetUrl, titleOf } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import { Action } from '../ui/action.tsx';
import { formatTime } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';

const COLUMNS: Record<string, (share: ShareView) => ReactNode> = {
  Name: ({ name }) => name,
  Assets: ({ shows: { firstId, count } }) =>
    firstId ? (
      <Contents id={firstId} others={count - 1} />
    ) : (
      <span className="muted">Nothing at the moment</span>
    ),
  'Shared by': ({ createdBy }) => createdBy,
  Created: ({ createdAt }) => formatTime(createdAt),
  Expires: ({ expiresAt }) => formatTime(expiresAt),
  Access: ({ hasPassword }) => (hasPassword ? 'Link and password' : 'Anyone with the link'),
  Actions: ({ id }) => (
    <Action
      subject="shares"
      className="compact"
      run={() => request('DELETE', `/api/shares/${id}`)}
      done="The link no longer works."
      confirm={{
        question: 'Revoke this link?',
        consequence: 'It stops working at once, for everyone who has it.',
      }}
    >
      Revoke
    </Action>
  ),
};

export function SharesPage(): ReactNode {
  const shares = useGet('/api/shares');
  return (
    <Page title="Shares" lead="Links that let people outside Millrace download approved assets.">
      <Loaded query={shares}>
        {({ items }) =>
          items.length > 0 ? (
            <Table label="Links" rows={items} keyOf={({ id }) => id} columns={COLUMNS} />
          ) : (
            <Empty icon={Link2} title="No links yet">
              <p>Tick approved assets in the library, and choose Share.</p>
              <Link className="button" href="/library">
                Go to the library
              </Link>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Contents({ id, others }: { id: string; others: number }): ReactNode {
  const { data, error } = useGet(assetUrl({ id }));
  return (
    <div className="row nowrap with-thumbnail">
      {data && <Picture asset={data} size="thumbnail" />}
      <span>
        {data && <Link href={`/assets/${id}`}>{titleOf(data)}</Link>}
        {error && 'An asset that is not available'}
        {others > 0 && ` and ${others} more`}
      </span>
    </div>
  );
}
