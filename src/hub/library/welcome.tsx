import { CheckCheck, Images, Link2, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { hasRole, useSession } from '../session/session.ts';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';

const STAGES = [
  {
    icon: Upload,
    title: 'Upload',
    text: 'Drop files or whole folders. Millrace files each one, reads its metadata and tags it.',
  },
  {
    icon: CheckCheck,
    title: 'Review',
    text: 'An approver checks the tags and details, then approves one asset or a whole batch.',
  },
  {
    icon: Link2,
    title: 'Find and share',
    text: 'Search the library, and send approved assets to anyone with a link that expires.',
  },
];

/** The first screen, until there is an asset to show. */
export function Welcome(): ReactNode {
  const { user } = useSession();
  if (!hasRole(user, 'contributor')) {
    return (
      <Page title="Library">
        <Empty icon={Images} title="Nothing has been approved yet">
          <p>Assets appear here as soon as they are ready for you to use.</p>
        </Empty>
      </Page>
    );
  }
  return (
    <Page title="Welcome to Millrace" lead="Your library is empty. Here is how it fills up.">
      <ol className="stages">
        {STAGES.map(({ icon: Icon, title, text }, index) => (
          <li key={title} className="card stack roomy">
            <Icon aria-hidden />
            <h2>
              {index + 1}. {title}
            </h2>
            <p className="muted">{text}</p>
          </li>
        ))}
      </ol>
      <div className="row">
        <Link className="button primary" href="/upload">
          <Upload aria-hidden /> Upload your first files
        </Link>
        {user.role === 'admin' && (
          <Link className="button" href="/admin">
            Add your team
          </Link>
        )}
      </div>
    </Page>
  );
}
