import { now } from '../../storage/catalog/catalog.ts';
import type { Asset, Snapshot } from '../../storage/catalog/tables.ts';
import { availability } from '../release/availability.ts';
import { isInside, placeOf } from '../metadata/places.ts';

/** Each role includes the permissions of the roles before it. */
export const ROLES = ['viewer', 'contributor', 'approver', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export interface Caller {
  name: string;
  role: Role;
  /** The folders that the caller is limited to, or null if there is no limit. */
  folders: string[] | null;
  /** They decide which stages of approval are the user's, and which holds the user may lift. */
  groups: string[];
}

/** The holder of the admin token. */
export const ADMIN: Caller = { name: 'admin', role: 'admin', folders: null, groups: [] };

export function hasRole({ role }: Caller, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

/** How much of an asset the caller may see: all of it, only the released snapshot, or nothing. */
export function visibilityOf(
  caller: Caller,
  asset: Asset,
  snapshot: Snapshot | undefined,
  time = now(),
): 'whole' | 'released' | undefined {
  if (asset.deletedAt) return caller.role === 'admin' ? 'whole' : undefined;
  const isOwn = caller.role === 'contributor' && asset.uploadedBy === caller.name;
  if (isOwn || hasRole(caller, 'approver'))
    return isInside(caller.folders, placeOf(asset)) ? 'whole' : undefined;
  const isOut = snapshot && availability({ asset, snapshot }, time) === 'public';
  return isOut && isInside(caller.folders, snapshot.path) ? 'released' : undefined;
}

export function mayApprove(caller: Caller, asset: Asset, allowsOwn: boolean): boolean {
  if (caller.role === 'admin') return true;
  return caller.role === 'approver' && (allowsOwn || asset.uploadedBy !== caller.name);
}
