import type { Caller } from '../../../assets/access/caller.ts';
import type { Timestamp } from '../tables.ts';

export interface AccessTables {
  users: Caller & {
    passwordHash: string | null;
    oidcSubject: string | null;
    /** When the single sign-on provider last vouched for the user. */
    signedInAt: Timestamp | null;
    /** 1 if an admin has set a single sign-on user's rights, which the provider then no longer does. */
    isSetByHand: 0 | 1;
    createdAt: Timestamp;
  };
  /** Single sign-on users who were removed, and may not sign in again by themselves. */
  removedUsers: { oidcSubject: string; name: string };
  collections: { id: string; name: string; createdBy: string; createdAt: Timestamp };
  collectionAssets: { collectionId: string; assetId: string };
  credentials: {
    id: string;
    kind: 'token' | 'session' | 'link' | 'proof';
    name: string;
    label: string | null;
    usedAt: Timestamp | null;
    hash: string;
    createdAt: Timestamp;
    expiresAt: Timestamp | null;
  };
  /** Recent wrong passwords, by name and by address. */
  guesses: { key: string; count: number; resetAt: Timestamp };
  shares: {
    id: string;
    hash: string;
    name: string | null;
    /** Empty for a share of a collection. */
    assetIds: string[];
    collectionId: string | null;
    /** The folders that the share's creator is limited to. */
    folders: string[] | null;
    passwordHash: string | null;
    createdBy: string;
    createdAt: Timestamp;
    expiresAt: Timestamp;
  };
}
