import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { globSync } from 'tinyglobby';
import { installedFile } from '../../src/platform/installation.ts';

const root = path.dirname(installedFile('README.md'));
const pages = globSync(['README.md', 'CHANGELOG.md', 'docs/**/*.md'], { cwd: root });

const textOf = (file) => readFileSync(path.join(root, file), 'utf8').replace(/^```.*?^```/gms, '');

/** As GitHub makes them from headings. */
function anchorsOf(file) {
  return [...textOf(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page) {
  return [...textOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(
    ([, target, anchor]) => ({
      page,
      file: target ? path.posix.join(path.posix.dirname(page), target) : page,
      anchor,
    }),
  );
}

test('every relative link leads to a file, and to a heading in it if it names one', () => {
  const links = pages.flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  const broken = links.filter(
    ({ file, anchor }) =>
      !existsSync(path.join(root, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  const listed = ['README.md', ...linksOf('README.md').map(({ file }) => file)];
  expect(pages.filter((page) => !listed.includes(page))).toEqual([]);
});
