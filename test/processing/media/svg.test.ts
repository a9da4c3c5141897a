import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from '@jest/globals';
import { quartersOf } from '../../support/pictures.ts';
import { describer, svg } from './reading.ts';

const describe = describer();
const { resolve } = createRequire(import.meta.url);

test.each([
  ['', 80, 20],
  ['width="100%" height="100%"', -500, 3000],
  ['width="50"', 0, 0],
])('a drawing with no size (%s) at %d, %d fills its preview', async (attributes, x, y) => {
  const rects = ['red', 'lime', 'blue', 'yellow'].map(
    (fill, at) =>
      `<rect x="${x + (at % 2) * 60}" y="${y + (at >> 1) * 30}" width="60" height="30" fill="${fill}"/>`,
  );
  const { width, height, renditions, properties, warnings } = await describe(
    `<!-- <svg width="1" height="1"> -->${svg(rects.join(''), attributes)}`,
  );
  expect([width, height, warnings]).toEqual([120, 60, []]);
  expect(await quartersOf(renditions[0].data)).toBe('red green blue yellow');
  expect(properties.colors).not.toContain('white');
});

const square = (more) => `<rect width="8" height="8" ${more}/>`;

test.each([
  ['a style sheet', `<style>:root{--a:#f00}rect{fill:var(--a)}</style>${square('')}`],
  ['a parent', `<g style="--a: rgb(255, 0, 0)">${square('fill="var(--a, blue)"')}</g>`],
  ['a fallback', square('style="fill:var(--a, var(--b, rgb(255,0,0)))"')],
  ['another variable', `<style>svg{--a:var(--b);--b:red}</style>${square('fill="var(--a)"')}`],
  ...['screen', 'print, only screen and (prefers-color-scheme: light)'].map((query) => [
    `@media ${query}`,
    `<style>@media print{svg{--a:blue}} @media ${query}{svg{--a:red}}</style>${square('fill="var(--a)"')}`,
  ]),
  [
    'the light theme',
    `<style>@media (prefers-color-scheme: dark){:root{--a:blue}} :root{--a:red}</style>${square('fill="var(--a)"')}`,
  ],
])('a CSS variable takes its value from %s', async (_, content) => {
  expect(await describe(svg(content))).toMatchObject({
    properties: { colors: ['red'] },
    warnings: [],
  });
});

test('variables that are defined by each other do not grow without end', async () => {
  const style = `<style>:root{--a:${'var(--a)'.repeat(100)}}</style>`;
  expect((await describe(svg(style + square('fill="var(--a)"')))).warnings.length).toBeLessThan(2);
});

test.each([
  ['WOFF2', '@fontsource-variable/inter/files/inter-latin-wght-italic.woff2'],
  ['TrueType', 'pdfjs-dist/standard_fonts/LiberationSans-BoldItalic.ttf'],
])(
  'text is drawn in the %s font that its file holds, and no other file gets it',
  async (_, font) => {
    const text = '<text y="40" font-size="40" font-family="Own">Sale</text>';
    const drawn = (content) => describe(svg(content, 'width="120" height="50"'));
    const source = `url(data:font/ttf;base64,${readFileSync(resolve(font), 'base64')})`;
    const before = await drawn(text);
    const own = await drawn(`<style>@font-face{font-family:"Own";src:${source}}</style>${text}`);
    const after = await drawn(text);
    expect(own.warnings).toEqual([]);
    expect(own.renditions[0].data.equals(before.renditions[0].data)).toBe(false);
    expect(after.renditions[0].data.equals(before.renditions[0].data)).toBe(true);
  },
);

test.each([
  ['<style>@font-face{font-family:Brand;src:url(brand.woff2)}</style>', /font Brand is not in/],
  ['<style>@import url(https://fonts.example/css);</style><text>A</text>', /links to a style/],
  ['<foreignObject><p xmlns="http://www.w3.org/1999/xhtml">A</p></foreignObject>', /as HTML/],
  ['<style>.a{--c:red}.b{--c:blue}rect{fill:var(--c)}</style>', /--c has several values/],
])('what cannot be drawn is named: %s', async (content, warning) => {
  expect(await describe(svg(content + square('')))).toMatchObject({
    renditions: [{}, {}],
    warnings: [expect.stringMatching(warning)],
  });
});
