import { z } from 'zod';
import { hasRole, type Caller } from '../../assets/access/caller.ts';
import { isInside } from '../../assets/metadata/places.ts';
import { textsOf } from '../../platform/metadata.ts';
import type { EntryType } from '../../storage/catalog/journal.ts';
import type { Entry } from '../../storage/catalog/tables.ts';
import type { NotificationsConfig } from './config.ts';

/** A kind of message, made from journal entries. */
export interface Notice {
  name: string;
  types: EntryType[];
  /** How old an entry must be before it is reported. */
  afterMs: number;
  /** If true, an asset is reported only if it is still waiting for the same review. */
  ifStillWaiting: boolean;
  /** A personal notice is sent only by mail, never to a shared channel. */
  isPersonal: boolean;
  addressesFor(entry: Entry, users: Caller[]): string[];
  subject(count: number): string;
  line(entry: Entry): string;
}

function field({ detail }: Entry, name: string): string {
  return textsOf(detail[name]).join(', ');
}

function assets(count: number): string {
  return count === 1 ? '1 asset' : `${count} assets`;
}

function isAddress(name: string): boolean {
  return z.email().safeParse(name).success;
}

function firstFilled(addresses: string[], otherwise: string[]): string[] {
  return addresses.length > 0 ? addresses : otherwise;
}

export function noticesOf(config: NotificationsConfig): Notice[] {
  const { operators, approvers, escalateTo, remindAfter, escalateAfter } = config;
  const waiting = (
    name: string,
    afterMs: number,
    addressesFor: Notice['addressesFor'],
    heading: string,
  ): Notice => ({
    name,
    types: ['asset.awaiting_approval'],
    afterMs,
    ifStillWaiting: true,
    isPersonal: false,
    addressesFor,
    subject: (count) => `${heading}: ${assets(count)}`,
    line: (entry) =>
      field(entry, 'path') + (entry.detail.group ? `, at the stage ${field(entry, 'stage')}` : ''),
  });
  /** The members of a stage's group who can open the asset, and the addresses configured for the group. */
  function groupOf(entry: Entry, users: Caller[]): string[] {
    const group = field(entry, 'group');
    const members = users.filter(
      (user) =>
        user.groups.includes(group) &&
        hasRole(user, 'approver') &&
        isInside(user.folders, field(entry, 'path')),
    );
    return [
      ...members.map(({ name }) => name).filter(isAddress),
      ...(config.groups.get(group) ?? []),
    ];
  }
  const deciders = (entry: Entry, users: Caller[]): string[] =>
    firstFilled(groupOf(entry, users), approvers);
  const atOnce = { afterMs: 0, ifStillWaiting: false };

  return [
    {
      ...atOnce,
      name: 'failures',
      types: ['asset.failed'],
      isPersonal: false,
      addressesFor: () => operators,
      subject: (count) => `Failed in Millrace: ${assets(count)}`,
      line: (entry) =>
        `${field(entry, 'name')}, at ${field(entry, 'step')}: ${field(entry, 'error')}`,
    },
    {
      ...atOnce,
      name: 'takedowns',
      types: ['still_public'],
      isPersonal: false,
      addressesFor: () => operators,
      subject: (count) => `Taken down, but still public: ${assets(count)}`,
      line: (entry) =>
        `${field(entry, 'path') || entry.subject} is still public on ${field(entry, 'target')}: ${field(entry, 'error')}`,
    },
    {
      ...atOnce,
      name: 'stalled',
      types: ['stalled'],
      isPersonal: false,
      addressesFor: () => operators,
      subject: () => 'An import, a target or a source needs attention',
      line: (entry) =>
        entry.detail.source
          ? `Automatic approval has stopped for ${field(entry, 'source')}: ${field(entry, 'reason')}`
          : entry.detail.target
            ? `The target ${field(entry, 'target')} is down: ${field(entry, 'reasons')}`
            : `The feed ${field(entry, 'feed')} is ${field(entry, 'state')}: ${field(entry, 'reasons')}`,
    },
    waiting('waiting', 0, deciders, 'Waiting for approval'),
    waiting('reminder', remindAfter, deciders, 'Still waiting for approval'),
    waiting(
      'escalation',
      escalateAfter,
      (entry, users) => [...groupOf(entry, users), ...firstFilled(escalateTo, operators)],
      'Overdue for approval',
    ),
    {
      ...atOnce,
      name: 'expiring',
      types: ['asset.expiring'],
      isPersonal: false,
      addressesFor: () => firstFilled(approvers, operators),
      subject: (count) => `Expiring soon: ${assets(count)}`,
      line: (entry) => `${field(entry, 'path')} expires at ${field(entry, 'expiresAt')}`,
    },
    {
      ...atOnce,
      name: 'decisions',
      types: ['asset.approved', 'asset.rejected'],
      isPersonal: true,
      addressesFor: (entry) => [field(entry, 'receivedBy')].filter(isAddress),
      subject: (count) => `Your uploads were reviewed: ${assets(count)}`,
      line: (entry) =>
        `${field(entry, 'name')} was ${entry.type.slice('asset.'.length)} by ${entry.actor}. ${field(entry, 'comment')}`,
    },
  ];
}
