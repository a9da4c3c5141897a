import * as client from 'openid-client';
import { now, type Catalog } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import { ROLES } from './caller.ts';
import { groupSchema, type OidcConfig } from './config.ts';
import { GRANT_KINDS, grantedFolders, granteeOf } from './granted-folders.ts';
import { findUser, isReserved, userNameSchema, separateFromEarlierAccount } from './users.ts';

/** What a browser keeps between leaving for the provider and coming back. */
export interface PendingSignIn {
  state: string;
  nonce: string;
  verifier: string;
}

export type SignInResult =
  { name: string } | { refused: 'no-role' | 'name-taken' | 'too-many-groups' | 'removed' };

const GOOGLE = 'https://accounts.google.com';

/** The authorization code flow, with PKCE. */
export class Oidc {
  readonly #config: OidcConfig;
  readonly #redirectUri: string;
  readonly #stageGroups: () => string[];
  #provider: client.Configuration | undefined;

  /** `stageGroups` gives the groups that approval rules name. */
  constructor(config: OidcConfig, redirectUri: string, stageGroups: () => string[]) {
    this.#stageGroups = stageGroups;
    this.#config = config;
    this.#redirectUri = redirectUri;
  }

  async start(): Promise<{ url: string; pending: PendingSignIn }> {
    const pending = {
      state: client.randomState(),
      nonce: client.randomNonce(),
      verifier: client.randomPKCECodeVerifier(),
    };
    const url = client.buildAuthorizationUrl(await this.#discover(), {
      redirect_uri: this.#redirectUri,
      scope: this.#config.scope,
      state: pending.state,
      nonce: pending.nonce,
      code_challenge: await client.calculatePKCECodeChallenge(pending.verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, pending };
  }

  /**
   * Creates or updates the user that the provider vouches for, with the role that they are granted.
   */
  async finish(
    catalog: Catalog,
    query: string,
    { state, nonce, verifier }: PendingSignIn,
  ): Promise<SignInResult> {
    const provider = await this.#discover();
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await client.authorizationCodeGrant(
      provider,
      new URL(`${this.#redirectUri}?${query}`),
      checks,
    );
    const id = tokens.claims() as client.IDToken;
    // Some providers put the groups in the ID token, and others only in the userinfo response.
    const more =
      provider.serverMetadata().userinfo_endpoint &&
      (await client.fetchUserInfo(provider, tokens.access_token, id.sub));
    const claims: Record<string, unknown> = { ...more, ...id };

    const oidcSubject = `${id.iss} ${id.sub}`;
    // Entra ID leaves the groups out when there are over 200. That does not mean that there are none.
    const { groupsClaim } = this.#config;
    const isCutShort = claims.hasgroups === true || groupsClaim in Object(claims._claim_names);
    if (
      isCutShort &&
      claims[groupsClaim] === undefined &&
      Object.keys(this.#config.groups).length > 0
    )
      return { refused: 'too-many-groups' };
    const offered = [
      claims.email_verified === false ? undefined : claims.email,
      claims.preferred_username,
      id.sub,
    ];
    const name = offered.map((each) => userNameSchema.safeParse(each).data).find(Boolean);

    return catalog.write(async (tx): Promise<SignInResult> => {
      const { db } = tx;
      const grant = this.#grantFor(claims, await grantedFolders(tx, this.#config));
      const removed = db
        .selectFrom('removedUsers')
        .select('name')
        .where('oidcSubject', '=', oidcSubject);
      if (await removed.executeTakeFirst()) return { refused: 'removed' };
      const known = await db
        .selectFrom('users')
        .select(['name', 'isSetByHand'])
        .where('oidcSubject', '=', oidcSubject)
        .executeTakeFirst();
      if (!grant) {
        if (known) {
          await db.deleteFrom('credentials').where('name', '=', known.name).execute();
          // Without a role to share with, the user's links stop working too.
          await db
            .updateTable('users')
            .set({ role: 'viewer', groups: [], isSetByHand: 0 })
            .where('name', '=', known.name)
            .execute();
        }
        return { refused: 'no-role' };
      }
      if (known) {
        await db
          .updateTable('users')
          .set({ ...(!known.isSetByHand && grant), signedInAt: now() })
          .where('name', '=', known.name)
          .execute();
        return { name: known.name };
      }
      // Accounts are matched by OIDC subject. A matching name must never be enough to take one
      // over.
      if (!name || isReserved(name) || (await findUser(db, name))) return { refused: 'name-taken' };
      await db
        .insertInto('users')
        .values({
          name,
          oidcSubject,
          ...grant,
          isSetByHand: 0,
          signedInAt: now(),
          createdAt: now(),
        })
        .execute();
      await separateFromEarlierAccount(db, name);
      return { name };
    });
  }

  /**
   * Returns the highest role that a person is granted, limited to the folders that go with it.
   */
  #grantFor(
    claims: Record<string, unknown>,
    limited: Map<string, string[]>,
  ): Pick<Tables['users'], 'role' | 'folderIds' | 'groups'> | undefined {
    const groups = [claims[this.#config.groupsClaim]].flat();
    const isVerified = String(claims.email_verified) === 'true' && typeof claims.email === 'string';
    const address = isVerified ? String(claims.email).toLowerCase() : undefined;
    // Anyone can keep a Google account for an address that they once had. Only `hd` shows that the
    // domain still manages it.
    const domain = claims.iss === GOOGLE ? claims.hd : (claims.hd ?? address?.split('@').at(-1));
    const isMatch = {
      groups: (group: string): boolean => groups.includes(group),
      domains: (each: string): boolean => each.toLowerCase() === domain,
      addresses: (each: string): boolean => each.toLowerCase() === address,
    };
    const grants = GRANT_KINDS.flatMap((kind) =>
      Object.entries(this.#config[kind])
        .filter(([name]) => isMatch[kind](name))
        .map(([name, grant]) => ({ ...grant, folderIds: limited.get(granteeOf(kind, name)) })),
    );
    const role = ROLES.findLast((each) => grants.some((grant) => grant.role === each));
    const limits = grants.filter((grant) => grant.role === role).map(({ folderIds }) => folderIds);
    const folderIds = limits.every((each) => each !== undefined) ? limits.flat() : null;
    // Other groups of the provider are left out. One that all staff are in would let them lift any hold.
    const named = groups.map((group) => groupSchema.safeParse(group).data);
    const own = [
      ...this.#stageGroups().filter((group) => named.includes(group)),
      ...grants.flatMap((grant) => grant.groups ?? []),
    ];
    return role && { role, folderIds, groups: [...new Set(own)] };
  }

  async #discover(): Promise<client.Configuration> {
    const { issuer, clientId, clientSecret } = this.#config;
    // The configuration allows plain HTTP only on loopback.
    const execute = issuer.startsWith('http:') ? [client.allowInsecureRequests] : [];
    // The library's own method also encodes `-`, `.` and `_`, which Google does not decode.
    const pair = [clientId, clientSecret].map(encodeURIComponent).join(':');
    const authentication: client.ClientAuth = (_server, _client, _body, headers) =>
      headers.set('authorization', `Basic ${Buffer.from(pair).toString('base64')}`);
    return (this.#provider ??= await client.discovery(
      new URL(issuer),
      clientId,
      undefined,
      authentication,
      { execute, timeout: 10 },
    ));
  }
}
