import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import Database from 'better-sqlite3';
import Provider from 'oidc-provider';
import { findFreePort } from '../../../src/platform/ports.ts';
import { Instance } from '../../support/instance.ts';

const millrace = new Instance();
const issuer = `http://127.0.0.1:${await findFreePort()}`;
const GROUPS = {
  lead: ['staff', 'north-leads', 'Legal', 'everyone'],
  leaver: ['north-leads'],
  outsider: [],
  joiner: ['staff'],
  local: ['staff'],
};
const CLAIMS = {
  member: { email: 'member@partner.example', email_verified: true },
  chief: { email: 'Chief@partner.example', email_verified: true },
  pretender: { email: 'pretender@partner.example' },
};
const credentials = new Set();
let provider;

beforeAll(async () => {
  const groups = {
    staff: 'viewer',
    'north-leads': { role: 'approver', folders: '/north', groups: ['north'] },
  };
  const oidc = {
    issuer,
    clientId: 'millrace',
    clientSecret: 'se-cr_et.1',
    scope: 'openid email groups',
    groups,
    domains: { 'Partner.example': 'contributor' },
    addresses: { 'chief@partner.example': 'approver' },
  };
  await millrace.start({
    roles: ['server'],
    config: { access: { oidc }, approval: [{ stages: [{ name: 'legal', group: 'legal' }] }] },
  });
  // The provider says, at length, that it is not set up for production.
  for (const level of ['warn', 'info']) jest.spyOn(console, level).mockImplementation(() => {});
  provider = new Provider(issuer, {
    clients: [
      {
        client_id: 'millrace',
        client_secret: 'se-cr_et.1',
        redirect_uris: [`${millrace.url}/auth/oidc/callback`],
      },
    ],
    cookies: { keys: ['key'] },
    claims: { email: ['email', 'email_verified'], groups: ['groups', 'hasgroups'] },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: GROUPS[sub], ...CLAIMS[sub] }),
    }),
  }).listen(new URL(issuer).port, '127.0.0.1');
  provider.on(
    'request',
    ({ url, headers }) => url === '/token' && credentials.add(headers.authorization),
  );
  await millrace.post('/users', {
    name: 'Local@example.com',
    role: 'contributor',
    password: 'a long password',
  });
});
afterAll(() => provider.close().closeAllConnections());

/** Keeps cookies and follows redirects, as a browser does. */
function browser() {
  const jar = new Map();
  async function visit(url, options = {}) {
    const cookie = [...jar].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(new URL(url, millrace.url), {
      ...options,
      headers: { cookie, ...options.headers },
      redirect: 'manual',
    });
    for (const line of response.headers.getSetCookie())
      jar.set(...line.split(';')[0].split(/=(.*)/));
    const next = response.headers.get('location');
    return next ? visit(new URL(next, response.url)) : response;
  }
  const post = (url, json, headers) =>
    visit(url, {
      method: 'POST',
      body: JSON.stringify(json),
      headers: { 'content-type': 'application/json', ...headers },
    });
  return { visit, post, session: async () => (await visit('/auth/session')).json() };
}

async function singleSignOn(login) {
  const user = browser();
  let page = await user.visit('/auth/oidc/start?next=/library%3Fq%3Da.jpg');
  for (const prompt of ['login', 'consent']) {
    page = await user.visit(page.url, {
      method: 'POST',
      body: new URLSearchParams({ prompt, login, password: 'any' }),
    });
  }
  return { url: page.url, ...(await user.session()) };
}

test("a provider's groups give the role, and never another's account", async () => {
  const lead = await singleSignOn('lead');
  expect(lead.url).toBe(`${millrace.url}/library?q=a.jpg`);
  expect(lead.user).toEqual({
    name: 'lead@example.com',
    role: 'approver',
    folders: ['/north'],
    groups: ['legal', 'north'],
  });
  expect(await singleSignOn('outsider')).toMatchObject({
    user: null,
    url: expect.stringContaining('no-role'),
  });
  expect(await singleSignOn('local')).toMatchObject({
    user: null,
    url: expect.stringContaining('name-taken'),
  });
  expect((await browser().visit('/auth/oidc/callback?code=x&state=y')).url).toContain(
    'error=expired',
  );
});

test('a verified address or its domain gives a role, with credentials that Google accepts', async () => {
  expect((await singleSignOn('member')).user).toMatchObject({ role: 'contributor' });
  expect((await singleSignOn('chief')).user).toMatchObject({ role: 'approver' });
  expect((await singleSignOn('pretender')).user).toBeNull();
  expect([...credentials]).toEqual([`Basic ${btoa('millrace:se-cr_et.1')}`]);
});

test('groups that are left out for being too many cost the user nothing', async () => {
  const { name } = (await singleSignOn('joiner')).user;
  const { token } = (await millrace.post('/tokens', { name })).body;
  CLAIMS.joiner = { groups: undefined, hasgroups: true };
  expect((await singleSignOn('joiner')).url).toContain('too-many-groups');
  expect((await millrace.request('GET', '/api/assets', { token })).status).toBe(200);
});

test("a single sign-on user's tokens lapse, until they sign in again", async () => {
  const { name } = (await singleSignOn('leaver')).user;
  const { token } = (await millrace.post('/tokens', { name })).body;
  const list = () => millrace.request('GET', '/api/assets', { token });
  const catalog = new Database(`${millrace.data}/catalog.db`);
  const signedIn = (daysAgo) =>
    catalog
      .prepare('update users set signed_in_at = ? where name = ?')
      .run(new Date(Date.now() - daysAgo * 86_400_000).toISOString(), name);

  signedIn(29);
  expect((await list()).status).toBe(200);
  signedIn(31);
  catalog.close();
  expect(await list()).toMatchObject({
    status: 401,
    body: { detail: expect.stringContaining('has lapsed') },
  });
  await singleSignOn('leaver');
  expect((await list()).status).toBe(200);
});

test('a renamed folder stays with its grant at the next sign-on', async () => {
  await millrace.post('/folders/move', { from: '/north', to: '/polar' });
  // No worker runs here, so the move stays unfinished.
  expect((await singleSignOn('lead')).user.folders).toEqual(['/polar', '/north']);
});

test("an admin's change to a single sign-on user lasts, and so does their removal", async () => {
  CLAIMS.temp = { groups: ['staff'] };
  const { name } = (await singleSignOn('temp')).user;
  await millrace.cli(['user', 'set', name, '--role', 'contributor']);
  expect((await singleSignOn('temp')).user.role).toBe('contributor');
  await millrace.cli(['user', 'remove', name]);
  expect(await singleSignOn('temp')).toMatchObject({
    user: null,
    url: expect.stringContaining('removed'),
  });
  await millrace.cli(['user', 'add', name, '--readmit']);
  expect((await singleSignOn('temp')).user.role).toBe('viewer');
});

test('a link signs in once', async () => {
  const token = (await millrace.cli(['user', 'link'])).stdout.trim().split('#token=')[1];
  expect((await millrace.request('GET', '/api/assets', { token })).status).toBe(401);
  expect((await (await browser().post('/auth/link', { token })).json()).user.role).toBe('admin');
  expect((await browser().post('/auth/link', { token })).status).toBe(401);
});

test('a session needs its CSRF token to change anything, and ends with a new password', async () => {
  const user = browser();
  const credentials = { name: 'local@example.com', password: 'a long password' };
  expect(
    (await user.post('/auth/sign-in', credentials, { 'sec-fetch-site': 'cross-site' })).status,
  ).toBe(403);
  const signedIn = await user.post('/auth/sign-in', credentials);
  expect(signedIn.headers.get('set-cookie')).toMatch(/HttpOnly; SameSite=Lax/);
  expect(signedIn.headers.get('content-security-policy')).toMatch(/^default-src 'self'/);

  const ask = (headers) => user.post('/api/uploads/existing', { names: [] }, headers);
  expect((await ask()).status).toBe(403);
  expect((await ask({ 'x-csrf-token': (await signedIn.json()).csrfToken })).status).toBe(200);
  await millrace.request('PATCH', '/api/users/local@example.com', {
    json: { password: 'another password' },
  });
  expect((await user.session()).user).toBeNull();
});

test('guessing is stopped, even in a burst', async () => {
  const guess = (password) =>
    browser().post('/auth/sign-in', { name: 'local@example.com', password });
  const replies = await Promise.all(Array.from({ length: 12 }, () => guess('wrong')));
  expect(replies.filter(({ status }) => status === 429)).toHaveLength(2);
  expect((await guess('another password')).status).toBe(429);
});
