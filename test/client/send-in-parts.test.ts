import { expect, test } from '@jest/globals';
import { UploadInParts } from '../../src/client/send-in-parts.ts';

test('after a failure, an upload goes on with the part that failed', async () => {
  const [posts, puts] = [[], []];
  const file = { uploadURIs: ['one', 'two', 'three'], maxPartSize: 10, uploadToken: 'token' };
  const upload = new UploadInParts(
    { name: 'large.tif', size: 25 },
    {
      async post(route, form) {
        posts.push([route, form.get('uploadToken')]);
        return { completeURI: '/complete', files: [file] };
      },
      async put(...part) {
        if (puts.push(part) === 2) throw new Error('The connection broke.');
      },
    },
  );
  await expect(upload.sendParts(() => {})).rejects.toThrow('broke');
  let counted = 0;
  await upload.sendParts((bytes) => (counted += bytes));
  await upload.complete({});

  expect(puts).toEqual([
    ['one', 0, 10],
    ['two', 10, 20],
    ['two', 10, 20],
    ['three', 20, 25],
  ]);
  expect(counted).toBe(25);
  expect(posts).toEqual([
    ['/content/dam.initiateUpload.json', null],
    ['/complete', 'token'],
  ]);
});
