import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { ChangePassword } from '../account/change-password.tsx';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import type { PageEntry } from '../pages.ts';
import { hasRole, useSession } from '../session/session.ts';
import { Action } from '../ui/action.tsx';
import { ClosedNotice } from './closed-notice.tsx';
import { ProcessingNotice } from './processing-notice.tsx';
import { RejectionsNotice } from './rejections-notice.tsx';

export function Shell({ pages, children }: { pages: PageEntry[]; children: ReactNode }): ReactNode {
  const { user, hasPassword } = useSession();
  const [location] = useLocation();

  async function signOut(): Promise<void> {
    await request('POST', '/auth/sign-out');
    // A full load, so that nothing that this person saw stays in memory for the next.
    sessionStorage.clear();
    window.location.assign('/sign-in');
  }

  return (
    <>
      <a className="button skip" href="#main">
        Skip to the content
      </a>
      <header className="top-bar">
        <Link className="brand" href="/library">
          <img src="/favicon.svg" alt="" width={26} height={26} />
          Millrace
        </Link>
        <nav aria-label="Main">
          {pages.map(({ path, label, icon: Icon }) => (
            <Link key={path} href={path} aria-current={location === path ? 'page' : undefined}>
              <Icon aria-hidden />
              {label}
              {path === '/review' && <WaitingCount />}
            </Link>
          ))}
        </nav>
        <span className="account truncate" title={`Signed in as ${user.name} (${user.role})`}>
          {user.name}
        </span>
        {hasPassword && <ChangePassword />}
        <Action className="quiet icon" label="Sign out" run={signOut}>
          <LogOut aria-hidden />
        </Action>
      </header>
      <ClosedNotice />
      {hasRole(user, 'contributor') && <ProcessingNotice />}
      {hasRole(user, 'contributor') && <RejectionsNotice />}
      {children}
    </>
  );
}

function WaitingCount(): ReactNode {
  const { data } = useGet('/api/assets?waitsForMe=true&limit=1&countTo=100', 5000);
  if (!data?.total) return null;
  return <span className="count">{data.total > 99 ? '99+' : data.total}</span>;
}
