import type { Caller } from '../../../assets/access/caller.ts';
import type { Timestamp } from '../tables.ts';

export interface AccessTables {
  /** The folders that something refers to. Any other exists only because it has assets in it. */
  folders: {
    id: string;
    /** Folders that were merged keep their ids, and share a path. */
    path: string;
    /** 1 if an AEM client has created it, so that it is listed even when it is empty. */
    isListed: 0 | 1;
  };
  /** The moves that have begun and are not done: their job is running, or has stopped half-way. */
  folderMoves: { from: string; to: string; isMerge: 0 | 1 };
  /** The moves that have finished, which an undo needs in order to find an asset's old folder. */
  folderRenames: { from: string; to: string; at: string };
  /** The folder that a path means, as it is written in a single sign-on grant. */
  grantedFolders: { grantee: string; written: string; folderId: string };
  users: Omit<Caller, 'folders'> & {
    /** The folders that the user is limited to, or null if there is no limit. */
    folderIds: string[] | null;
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
    folderIds: string[] | null;
    passwordHash: string | null;
    createdBy: string;
    createdAt: Timestamp;
    expiresAt: Timestamp;
  };
}
