import { Compass } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Redirect, Route, Router, Switch, useLocation } from 'wouter';
import { useSearch } from 'wouter/use-browser-location';
import { SignInPage } from './account/sign-in-page.tsx';
import { SESSION, useGet } from './api/queries.ts';
import { AssetPage } from './asset/asset-page.tsx';
import { PAGES } from './pages.ts';
import { hasRole, SessionContext, type Session } from './session/session.ts';
import { Shell } from './shell/shell.tsx';
import { Page } from './ui/page.tsx';
import { Empty, Loaded } from './ui/states.tsx';
import { Uploads } from './upload/uploads.tsx';

export function App(): ReactNode {
  const session = useGet(SESSION);
  return (
    <Router searchHook={useEscapedSearch}>
      <Loaded query={session}>{(loaded) => <Routes session={loaded} />}</Loaded>
    </Router>
  );
}

/** wouter decodes a query twice, which would make `a b` of a search for `a%20b`. */
function useEscapedSearch(): string {
  return useSearch().replaceAll('%25', '%2525');
}

function Routes({ session }: { session: Session }): ReactNode {
  const [location] = useLocation();
  const { user } = session;
  // Show the form without changing the URL, so that a link from an email still works after sign-in.
  if (!user || location === '/sign-in') return <SignInPage session={session} />;

  const pages = PAGES.filter(({ role }) => hasRole(user, role));
  return (
    <SessionContext value={{ ...session, user }}>
      <Uploads>
        <Shell pages={pages}>
          <Switch>
            <Route path="/">
              <Redirect to="/library" replace />
            </Route>
            <Route path="/assets/:id">{({ id }) => <AssetPage key={id} id={id} />}</Route>
            {pages.map(({ path, component }) => (
              <Route key={path} path={path} component={component} />
            ))}
            <Route>
              <NoPage isWithheld={PAGES.some(({ path }) => path === location)} />
            </Route>
          </Switch>
        </Shell>
      </Uploads>
    </SessionContext>
  );
}

function NoPage({ isWithheld }: { isWithheld: boolean }): ReactNode {
  const title = isWithheld ? 'Your role does not include this page' : 'There is no such page';
  return (
    <Page title={isWithheld ? 'Not available' : 'Not found'}>
      <Empty icon={Compass} title={title}>
        <p>
          {isWithheld ? 'Ask an admin if you need it.' : 'Check the address for a typing error.'}
        </p>
        <Link className="button" href="/library">
          Go to the library
        </Link>
      </Empty>
    </Page>
  );
}
