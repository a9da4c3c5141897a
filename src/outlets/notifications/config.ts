import { z } from 'zod';
import { groupSchema } from '../../assets/access/config.ts';
import { duration, oneOrMore, webAddress } from '../../platform/config-values.ts';

const addresses = oneOrMore(z.email()).default([]);

export const notificationsConfigSchema = z
  .strictObject({
    smtp: z
      .url({ protocol: /^smtps?$/, error: 'expected smtp://user:password@host:port' })
      .optional()
      .describe('The mail server, as `smtp://` or `smtps://user:password@host:port`'),
    from: z.string().default('Millrace <millrace@localhost>').describe('The sender of the mail'),
    slack: webAddress.optional().describe('The address of a Slack incoming webhook'),
    operators: addresses.describe('The addresses that are told of failures'),
    approvers: addresses.describe(
      'The addresses that are told of assets that wait for approval or will expire',
    ),
    escalateTo: addresses.describe(
      'The addresses that are told of assets that have waited for `escalateAfter`',
    ),
    groups: z
      .record(groupSchema, addresses)
      .prefault({})
      .transform((groups) => new Map(Object.entries(groups)))
      .describe("More addresses for a stage's group, besides those of its members"),
    digestEvery: duration
      .prefault('5m')
      .describe('How long notifications of one kind are collected for a digest'),
    remindAfter: duration
      .prefault('1d')
      .describe('How long an asset waits for approval before a reminder'),
    escalateAfter: duration
      .prefault('3d')
      .describe('How long an asset waits for approval before it is escalated'),
  })
  .refine(
    (it) =>
      it.smtp ?? [...it.operators, ...it.approvers, ...it.escalateTo, ...it.groups].length === 0,
    'addresses need `smtp`, the server to send through',
  )
  .prefault({});
export type NotificationsConfig = z.output<typeof notificationsConfigSchema>;
