import { z } from 'zod';
import { isColor, renditionNameSchema } from '../../processing/media/rendition-profile.ts';
import type { DeliveryConfig } from './config.ts';

/** The query of a request for a picture. Without `delivery`, it only serves to document the routes. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `PictureParameters` comes from it
export function parametersSchema(delivery: DeliveryConfig | undefined) {
  const side = z.coerce
    .number()
    .refine(
      (it) => delivery?.sizes.includes(it) ?? true,
      `expected one of ${delivery?.sizes.join(', ')}`,
    )
    .optional();
  return (
    z
      .object({
        width: side,
        height: side,
        dpr: z.coerce
          .number()
          .min(1)
          .max(3)
          .optional()
          .describe('Multiplies the width and the height. It is rounded up to a half'),
        fit: z.enum(['inside', 'contain', 'cover']).optional(),
        crop: z.enum(['center', 'subject']).optional(),
        background: z
          .string()
          .max(30)
          .refine(
            (it) => delivery?.access !== 'public' || delivery.backgrounds.includes(it),
            `expected one of ${delivery?.backgrounds.join(', ')}`,
          )
          .refine((it) => isColor(asCssColor(it)), 'expected a colour, such as white or f5f5f5')
          .optional()
          .describe('A name, or a hexadecimal colour without its #'),
        format: z.enum(['auto', 'jpeg', 'webp', 'png', 'avif', 'gif']).default('auto'),
        quality: z.coerce
          .number()
          .int()
          .min(1)
          .max(100)
          .optional()
          .describe('It is rounded to a multiple of 5'),
        rendition: renditionNameSchema
          .optional()
          .describe('A stored rendition to send, or to resize in place of the original'),
      })
      // With no size there is no shape to fit the picture to.
      .overwrite(({ fit, crop, ...rest }) =>
        (rest.width ?? rest.height) ? { ...rest, fit, crop } : rest,
      )
      .refine(
        ({ fit = 'inside', width, height }) => fit === 'inside' || !width === !height,
        'fit=cover and fit=contain make a shape, so they need both a width and a height',
      )
      .refine(({ fit, crop }) => !crop || fit === 'cover', '`crop` goes with fit=cover')
  );
}

export type PictureParameters = z.output<ReturnType<typeof parametersSchema>>;

export function asCssColor(background: string): string {
  return background.replace(/^(?=[\da-f]{3,8}$)/i, '#');
}
