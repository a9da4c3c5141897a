// What a program gets from `import … from 'millrace'`.

export type { AssetPage, AssetView as Asset } from './assets/views/asset-schema.ts';
export {
  createClient,
  type Client,
  type ClientOptions,
  type Search,
  type UploadOptions,
} from './client/client.ts';
export {
  deliveryUrls,
  type DeliveryOptions,
  type DeliveryUrls,
  type PictureName,
  type PictureOptions,
} from './client/delivery-urls.ts';
export type { Gallery } from './outlets/galleries/listing.ts';
export { PermanentError, UnreachableError } from './platform/errors.ts';
export { ApiError } from './client/api-client.ts';
export type { Json, Metadata } from './platform/metadata.ts';
export { signWebhook, verifyWebhook } from './platform/webhooks.ts';
export type { StepRequest } from './processing/steps/call-service.ts';
export {
  defineStep,
  type Step,
  type StepAsset,
  type StepInput,
  type StepResult,
} from './processing/steps/define-step.ts';
export { testStep } from './processing/steps/test-step.ts';
