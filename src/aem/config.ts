import { z } from 'zod';
import { DAM_ROOT, damFolderSchema } from '../assets/metadata/aem-properties.ts';
import { oneOrMore, webAddress } from '../platform/config-values.ts';

const origin = webAddress.pipe(
  z
    .string()
    .refine(
      (url) => new URL(url).href === `${new URL(url).origin}/`,
      'expected a scheme and a host alone, with no path or password',
    )
    .transform((url) => new URL(url).origin),
);

const token = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, 'expected a token, with no spaces');

const authSchema = z.union(
  [
    z.strictObject({ bearer: token.describe('A token to send as it is') }),
    z.strictObject({
      username: z.string().describe('The user for Basic credentials'),
      password: z.string().describe('The password for Basic credentials'),
    }),
    z.strictObject({
      clientId: z
        .string()
        .describe(
          'The client id with which to get a token. The token is renewed before it expires, ' +
            'and on a 401',
        ),
      clientSecret: z.string().describe('The secret of that client'),
      scope: z.string().describe('The scope to ask for'),
      tokenUrl: webAddress
        .default('https://ims-na1.adobelogin.com/ims/token/v3')
        .describe('Where the token comes from'),
    }),
  ],
  'expected { bearer }, { username, password } or { clientId, clientSecret, scope }',
);
export type AemAuth = z.output<typeof authSchema>;

const eventsSchema = z.strictObject({
  clientId: z
    .string()
    .min(1)
    .describe(
      'The client id of your event registration. Every event must have it, because Adobe ' +
        "signs all its customers' events with the same keys",
    ),
  folder: oneOrMore(damFolderSchema)
    .default([DAM_ROOT])
    .describe(
      'The folders to watch. Events for an asset that Millrace already has are accepted ' +
        'from any folder',
    ),
  keyHost: origin
    .default('https://static.adobeioevents.com')
    .describe('The only place that signature keys come from'),
});

export const aemConfigSchema = z.strictObject({
  author: origin.describe(
    'The address of the author instance. It may be private without being in ' +
      '`fetch.allowHosts`',
  ),
  auth: authSchema.describe(
    'One of `{ bearer }`, `{ username, password }` and `{ clientId, clientSecret, scope }`',
  ),
  events: eventsSchema.optional().describe('Takes events from Adobe I/O at `/webhooks/adobe`'),
});
export type AemConfig = z.output<typeof aemConfigSchema>;
