import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from '@jest/globals';
import { bucketTree } from '../../src/outlets/publishing/targets/bucket.ts';
import { S3Store } from '../../src/storage/blobs/s3-store.ts';
import { AWS_SETTINGS } from '../support/backends.ts';
import { startFileServer } from '../support/file-server.ts';

// A stand-in for stores that differ from Amazon's. The bucket's name says which one it plays.

const objects = new Map();
const conditionalWrites = [];
const server = await startFileServer(async (request, response) => {
  const { method, headers } = request;
  const { pathname, searchParams } = new URL(request.url, 'http://store');
  const [, bucket, key] = pathname.split('/');
  const body = await text(request);
  const refuse = (status, code) =>
    response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);

  if (bucket === 'absent') return refuse(404, 'NoSuchBucket');
  if (searchParams.has('uploads')) return response.end('<ListMultipartUploadsResult/>');
  if (!key) return response.writeHead(200, { 'x-amz-bucket-region': 'ENAM' }).end();
  if (method !== 'PUT') return objects.has(pathname) ? response.end() : refuse(404, 'NoSuchKey');
  if (headers['if-none-match']) conditionalWrites.push(pathname);
  if (headers['if-none-match'] && bucket === 'backblaze') return refuse(501, 'NotImplemented');
  if (headers['if-none-match'] && objects.has(pathname)) return refuse(412, 'PreconditionFailed');
  objects.set(pathname, body);
  response.end();
});
afterAll(() => server.close());
Object.assign(process.env, AWS_SETTINGS, { AWS_ENDPOINT_URL_S3: server.url, AWS_REGION: 'auto' });

const storeIn = (bucket) => new S3Store({ bucket, prefix: '' }, { close() {} }, 1);
const treeIn = (bucket) => bucketTree({ bucket, prefix: '', maxAge: 0 });
const publish = (bucket, path, content, replace = false) =>
  treeIn(bucket).write(
    { path, sha256: 'hash', open: async () => Readable.from([Buffer.from(content)]) },
    replace,
    { requireCurrent: async () => {} },
  );

test('removing a missing key succeeds where it answers 404, as on Google Cloud Storage', async () => {
  await expect(storeIn('google').remove('gone')).resolves.toBeUndefined();
  await expect(treeIn('google').remove('/gone')).resolves.toBeUndefined();
  await expect(storeIn('absent').remove('gone')).rejects.toThrow('NoSuchBucket');
  await expect(treeIn('absent').remove('/gone')).rejects.toThrow('NoSuchBucket');
});

test('a store with no conditional writes, as Backblaze B2, is asked once and then looked at first', async () => {
  await publish('backblaze', '/a', 'one');
  await publish('backblaze', '/b', 'two');
  await expect(publish('backblaze', '/a', 'rival')).rejects.toThrow('just written /a');
  await publish('backblaze', '/b', 'replaced', true);
  expect(Object.fromEntries(objects)).toEqual({
    '/backblaze/a': 'one',
    '/backblaze/b': 'replaced',
  });
  expect(conditionalWrites).toEqual(['/backblaze/a']);
});

test('a refused conditional write is not repeated without its condition', async () => {
  await publish('strict', '/a', 'one');
  await expect(publish('strict', '/a', 'rival')).rejects.toThrow('PreconditionFailed');
  expect(objects.get('/strict/a')).toBe('one');
});

test('URLs are signed for the configured region where a store reports a location, as R2 does', async () => {
  expect(decodeURIComponent(await storeIn('cloudflare').writeUrl('a', 1, 60_000))).toContain(
    '/auto/s3/',
  );
});
