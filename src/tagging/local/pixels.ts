import { RawImage, type ImageProcessor, type Tensor } from '@huggingface/transformers';
import sharp from 'sharp';
import { messageOf, PermanentError } from '../../errors.ts';

/** Scaling a thinner strip up by its short side would cost memory and show the model no more. */
const MAX_ASPECT_RATIO = 4;

/** A picture as the model's input: resized, cropped and normalised as its own files say. */
export async function toPixels(picture: Buffer, processor: ImageProcessor): Promise<Tensor> {
  const image = await decode(picture, processor).catch((cause: unknown) => {
    throw new PermanentError(`The picture to tag cannot be decoded: ${messageOf(cause)}`, {
      cause,
    });
  });
  const { pixel_values: pixels } = await processor._call([image]);
  return pixels;
}

/** Resized here, since the library's own resizing does not smooth, and is slower than shrink-on-load. */
async function decode(picture: Buffer, processor: ImageProcessor): Promise<RawImage> {
  const { width, height } = await sharp(picture).metadata();
  const longest = Math.min(width, height) * MAX_ASPECT_RATIO;
  const size = [Math.min(width, longest), Math.min(height, longest)];
  const [newWidth, newHeight] = processor.do_resize
    ? processor.get_resize_output_image_size({ size } as RawImage, processor.size)
    : size;
  const { data, info } = await sharp(picture)
    .resize(newWidth, newHeight, { fit: 'fill', kernel: 'cubic' })
    .flatten({ background: 'white' })
    .toColourspace('srgb')
    .raw()
    .toBuffer({ resolveWithObject: true });
  return new RawImage(data, info.width, info.height, 3);
}
