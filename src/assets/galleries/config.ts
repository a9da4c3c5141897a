import { z } from 'zod';
import { duration } from '../../platform/config-values.ts';

export const galleriesConfigSchema = z.strictObject({
  /** The metadata field whose value a gallery's assets share. */
  by: z.string().trim().min(1),
  /** How long a gallery must go unchanged before `gallery.changed` is sent. */
  quietFor: duration.prefault('5s'),
});

export interface GalleryRules {
  galleries?: z.output<typeof galleriesConfigSchema>;
}
