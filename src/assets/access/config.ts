import { z } from 'zod';
import { duration, oneOrMore, period, webAddress, orJust } from '../../platform/config-values.ts';
import { shortText } from '../../platform/validation.ts';
import { folderPath } from '../filing/names.ts';
import { ROLES } from './caller.ts';

const folderSchema = z
  .string()
  .max(1000)
  .regex(/^[^,;]*$/, 'expected one folder, or several that each start with a slash')
  .transform(folderPath)
  .refine((folder) => folder !== '/', 'expected a folder below the root');

/** `/a, /b` is two folders, as the hub shows them. */
export const foldersSchema = oneOrMore(z.string().max(1000))
  .transform((written) => written.flatMap((text) => text.split(/[,;]\s*(?=\/)/)))
  .pipe(z.array(folderSchema));

/** Groups match whatever their letter case. */
export const groupSchema = shortText(200)
  .transform((name) => name.trim().normalize('NFKC').toLowerCase())
  .pipe(z.string().min(1, 'expected the name of a group'));
export const groupsSchema = z
  .array(groupSchema)
  .max(100)
  .transform((groups) => [...new Set(groups)]);

const grantSchema = orJust(
  'role',
  z
    .strictObject({
      role: z
        .enum(ROLES)
        .describe('The role that is granted. A grant may be written as its role alone'),
      folders: foldersSchema.optional().describe('The folders that the role is limited to'),
      groups: groupsSchema.optional().describe('The groups in Millrace that the user joins'),
    })
    .refine(
      ({ role, folders }) => role !== 'admin' || !folders,
      'an admin cannot be limited to folders',
    ),
);

const oidcSchema = z
  .strictObject({
    issuer: webAddress
      .refine(
        (url) => /^https:|^http:\/\/(127\.0\.0\.1|localhost)[:/]/.test(`${url}/`),
        'expected an https address',
      )
      .describe("The provider's address"),
    clientId: z.string().describe("The id of Millrace's client at the provider"),
    clientSecret: z.string().describe('The secret of that client'),
    scope: z
      .string()
      .default('openid email profile')
      .describe('The scope to ask for. Some providers need the claim for groups added to it'),
    groupsClaim: z.string().default('groups').describe('The claim that groups are read from'),
    groups: z
      .record(z.string(), grantSchema)
      .default({})
      .describe("Grants, by the provider's group"),
    domains: z
      .record(z.string().regex(/^[^@\s]+$/, 'expected a domain, such as example.com'), grantSchema)
      .default({})
      .describe('Grants, by the domain of a verified email address'),
    addresses: z
      .record(z.string().includes('@'), grantSchema)
      .default({})
      .describe('Grants, by verified email address'),
  })
  .refine(
    ({ groups, domains, addresses }) =>
      Object.keys({ ...groups, ...domains, ...addresses }).length > 0,
    'expected roles under `groups`, `domains` or `addresses`',
  );
export type OidcConfig = z.output<typeof oidcSchema>;

export const accessConfigSchema = z
  .strictObject({
    selfApproval: z
      .boolean()
      .default(false)
      .describe('Whether an approver may approve their own upload. An admin always may'),
    sessionLasts: duration.prefault('12h').describe('How long a session lasts'),
    tokensLapseAfter: period
      .prefault('30d')
      .describe(
        "A single sign-on user's API tokens stop working when they have not signed in for " +
          'this long',
      ),
    oidc: oidcSchema.optional().describe('Single sign-on with OpenID Connect'),
  })
  .prefault({});

const formFieldSchema = z
  .strictObject({
    name: z.string().min(1).describe('The metadata field'),
    label: z
      .string()
      .optional()
      .describe('What the form calls the field. By default it is the name'),
    type: z.enum(['text', 'date']).default('text').describe('The kind of value'),
    required: z.boolean().default(false).describe('Whether everyone except admins must fill it in'),
    options: z.array(z.string()).optional().describe('The only values that are allowed'),
  })
  .transform((field) => ({ ...field, label: field.label ?? field.name }));
export type FormField = z.output<typeof formFieldSchema>;

export const hubConfigSchema = z
  .strictObject({
    uploadForm: z
      .array(formFieldSchema)
      .prefault([
        { name: 'brand', label: 'Brand' },
        { name: 'campaign', label: 'Campaign' },
        { name: 'expiresAt', label: 'Expires on', type: 'date' },
      ])
      .describe('The fields of the upload form'),
    facets: z
      .array(z.string())
      .default(['brand', 'campaign', 'category'])
      .describe(
        'The metadata fields that the library offers as filters, beside folder, term, type, ' +
          'colour and year',
      ),
  })
  .prefault({});
