import { z } from 'zod';
import { DEFAULT_RENDITIONS, renditionProfileSchema } from '../media/rendition-profile.ts';

/** A rendition's name goes into URLs and file names. */
const nameSchema = z.string().regex(/^[a-z0-9][a-z0-9-]{0,31}$/);

/** Adds to the default renditions, or changes them. */
export const renditionsConfigSchema = z
  .record(nameSchema, renditionProfileSchema, {
    error: ({ code }) =>
      code === 'invalid_key'
        ? 'expected up to 32 lower-case letters, digits and dashes'
        : undefined,
  })
  .prefault({})
  .transform((configured) => ({ ...DEFAULT_RENDITIONS, ...configured }));
