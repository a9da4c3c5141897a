import { useMutation } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import { useLocation, useSearchParams } from 'wouter';
import { useLocationProperty } from 'wouter/use-browser-location';
import { request } from '../api/client.ts';
import { queries, SESSION } from '../api/queries.ts';
import type { Session } from '../session/session.ts';
import { Field, Form } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';

const PROBLEMS = new Map([
  ['expired', 'That sign-in took too long. Try again.'],
  ['no-role', 'You have no role in Millrace. Ask an admin to give you one.'],
  [
    'too-many-groups',
    'You are in too many groups for your sign-on service to list. Ask an admin to have it send only the groups that are assigned to Millrace.',
  ],
  ['name-taken', 'A local account already has your name. Ask an admin to remove it.'],
  ['removed', 'An admin has removed your account. Ask them if you need it back.'],
  ['failed', 'Single sign-on did not work. Try again, or ask an admin.'],
]);

export function SignInPage({ session }: { session: Session }): ReactNode {
  const [location, navigate] = useLocation();
  const [params] = useSearchParams();
  const hash = useLocationProperty(() => window.location.hash);
  const { mutate, error, isPending } = useMutation({
    mutationFn: ({ url, body }: { url: `/auth/${string}`; body: object }) =>
      request('POST', url, body),
    onSuccess(signedIn) {
      queries.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION });
      queries.setQueryData([SESSION], signedIn);
      if (location === '/sign-in') navigate('/library', { replace: true });
    },
  });

  useEffect(() => {
    const token = new URLSearchParams(hash.slice(1)).get('token');
    if (!token) return;
    navigate('/sign-in', { replace: true });
    mutate({ url: '/auth/link', body: { token } });
  }, [hash, mutate, navigate]);

  const problem = error?.message ?? PROBLEMS.get(params.get('error') ?? '');
  return (
    <main className="sign-in">
      <div className="card stack roomy">
        <img src="/favicon.svg" alt="" width={40} height={40} />
        <h1>Sign in to Millrace</h1>
        {problem && <Notice tone="bad">{problem}</Notice>}
        {session.hasOidc && (
          <a
            className="button"
            href={`/auth/oidc/start?next=${encodeURIComponent(location + window.location.search)}`}
          >
            Continue with single sign-on
          </a>
        )}
        <Form onSubmit={(body) => mutate({ url: '/auth/sign-in', body })}>
          <Field label="Name">
            <input name="name" autoComplete="username" autoCapitalize="none" required />
          </Field>
          <Field label="Password">
            <input name="password" type="password" autoComplete="current-password" required />
          </Field>
          <button className="button primary" disabled={isPending}>
            Sign in
          </button>
        </Form>
        <p className="muted small">
          No account yet? Ask an admin. If you run this Millrace, open the link that{' '}
          <code>npm start</code> printed.
        </p>
      </div>
    </main>
  );
}
