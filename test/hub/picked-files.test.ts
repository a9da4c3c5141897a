import { expect, test } from '@jest/globals';
import { merge, withSidecars } from '../../src/hub/upload/picked-files.ts';

const pick = (path) => ({ path, file: { name: path, size: 1, lastModified: 1 } });

test("a folder's hidden files, and files picked twice, are left out", () => {
  const added = [
    'shoot/a.jpg',
    'shoot/.DS_Store',
    'shoot/Thumbs.db',
    'shoot/~$brief.docx',
    'shoot/.git/b.jpg',
  ];
  expect(merge([pick('shoot/a.jpg')], added.map(pick))).toEqual([pick('shoot/a.jpg')]);
});

test('a sidecar goes with the file in its own folder', () => {
  const pairs = withSidecars(['one/a.jpg', 'two/a.jpg', 'two/a.xmp'].map(pick));
  expect(pairs.map(({ file, sidecar }) => [file.name, sidecar?.name])).toEqual([
    ['one/a.jpg', undefined],
    ['two/a.jpg', 'two/a.xmp'],
  ]);
});
