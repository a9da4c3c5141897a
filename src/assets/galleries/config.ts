import { z } from 'zod';
import { duration } from '../../platform/config-values.ts';

export const galleriesConfigSchema = z.strictObject({
  by: z.string().trim().min(1).describe("The metadata field whose value a gallery's assets share"),
  quietFor: duration
    .prefault('5s')
    .describe(
      'How long a gallery must go unchanged before `gallery.changed` is sent. If changes ' +
        'keep coming, it is sent after twelve times this',
    ),
});

export interface GalleryRules {
  galleries?: z.output<typeof galleriesConfigSchema>;
}
