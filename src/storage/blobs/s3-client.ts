import {
  AbortMultipartUploadCommand,
  DeleteObjectCommand,
  HeadBucketCommand,
  ListMultipartUploadsCommand,
  S3Client,
  S3ServiceException,
  type S3ClientConfig,
} from '@aws-sdk/client-s3';
import { messageOf, UnreachableError } from '../../platform/errors.ts';

/** A bucket and a key prefix. The prefix is empty or ends in a slash. */
export interface S3Place {
  bucket: string;
  prefix: string;
}

export function s3PlaceOf(url: string): S3Place {
  const [bucket = '', ...levels] = url.slice('s3://'.length).split('/');
  return {
    bucket,
    prefix: levels
      .filter(Boolean)
      .map((level) => `${level}/`)
      .join(''),
  };
}

function usesAmazon(): boolean {
  return !process.env.AWS_ENDPOINT_URL && !process.env.AWS_ENDPOINT_URL_S3;
}

/** Creates a client from the standard `AWS_*` environment variables. */
export function createS3Client(overrides: S3ClientConfig = {}): S3Client {
  const { AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  const isAmazon = usesAmazon();
  return new S3Client({
    region: AWS_REGION || AWS_DEFAULT_REGION || (isAmazon ? undefined : 'us-east-1'),
    followRegionRedirects: true,
    // Other stores rarely have a host name for each bucket, and many refuse the newer checksums.
    forcePathStyle: !isAmazon,
    requestChecksumCalculation: isAmazon ? 'WHEN_SUPPORTED' : 'WHEN_REQUIRED',
    responseChecksumValidation: isAmazon ? 'WHEN_SUPPORTED' : 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 },
    ...overrides,
  });
}

/**
 * The region to sign for, if it may not be the configured one. Another store is believed only when
 * it redirects as Amazon does: R2 can report a location such as ENAM, and takes only `auto`.
 */
export async function discoverRegion(Bucket: string): Promise<{ region?: string }> {
  const client = createS3Client({ followRegionRedirects: false });
  try {
    const { BucketRegion: region } = await client.send(new HeadBucketCommand({ Bucket }));
    return region && usesAmazon() ? { region } : {};
  } catch (error) {
    const reply = error instanceof S3ServiceException ? error.$response : undefined;
    const region = reply?.headers['x-amz-bucket-region'];
    if (region && [301, 400].includes(reply.statusCode)) return { region };
    throw bucketError(Bucket, error);
  } finally {
    client.destroy();
  }
}

export function isMissingKey(error: unknown): boolean {
  return error instanceof S3ServiceException && ['NoSuchKey', 'NotFound'].includes(error.name);
}

/**
 * Treats any bucket error, from downtime to expired credentials, as an outage and not the asset's
 * fault.
 */
export function bucketError(bucket: string, cause: unknown): UnreachableError {
  const name = cause instanceof S3ServiceException ? `${cause.name}: ` : '';
  return new UnreachableError(`The bucket ${bucket} cannot be used: ${name}${messageOf(cause)}`, {
    cause,
  });
}

let shared: S3Client | undefined;

/** For buckets that are read or written now and then. Its idle sockets keep no process alive. */
export function sharedS3Client(): S3Client {
  return (shared ??= createS3Client());
}

/** Amazon answers 204 if the key is already gone, and Google Cloud Storage answers 404. */
export async function deleteObject(
  client: S3Client,
  object: { Bucket: string; Key: string },
): Promise<void> {
  await client.send(new DeleteObjectCommand(object)).catch((error: unknown) => {
    if (!isMissingKey(error)) throw error;
  });
}

/** Frees the parts that unfinished uploads to this key have left. */
export async function abortUploads(
  client: S3Client,
  object: { Bucket: string; Key: string },
): Promise<void> {
  const { Uploads = [] } = await client.send(
    new ListMultipartUploadsCommand({ Bucket: object.Bucket, Prefix: object.Key }),
  );
  for (const { UploadId } of Uploads.filter(({ Key }) => Key === object.Key)) {
    await client
      .send(new AbortMultipartUploadCommand({ ...object, UploadId }))
      .catch((error: Error) => {
        if (error.name !== 'NoSuchUpload') throw error;
      });
  }
}
