import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeEach, expect, test } from '@jest/globals';
import { installedFile } from '../../../src/platform/installation.ts';
import { sendStart, sendWhole, startModelHub, startProxy } from '../../support/model-hub.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { until } from '../../support/until.ts';
import { openTagger, plain } from './taggers.ts';
import { writeTinySiglip } from './tiny-siglip.ts';

const published = scratchFolder();
const release = writeTinySiglip(published);
const PART = 400_000;
let hub, cache, folder;

beforeEach(async () => {
  hub = await startModelHub('maker/tiny/resolve/pinned', published);
  cache = scratchFolder();
  folder = path.join(cache, 'maker/tiny/pinned');
});

/** In a process of its own, as a worker does it. */
function prepare({ env, pinned = release } = {}) {
  const local = pathToFileURL(installedFile('dist/src/processing/tagging/local'));
  const script = `const { prepareRelease } = await import('${local}/siglip/prepare.js');
    (await import('${local}/hub.js')).configureDownloads();
    await prepareRelease('maker/tiny', ...JSON.parse(process.argv[1]), console.log);`;
  const input = JSON.stringify([pinned, { hub: hub.url, cache }]);
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, input], {
    env: { ...process.env, ...env },
  });
  const run = { child, output: '' };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (it) => (run.output += it));
  run.ended = once(child, 'close').then(([code]) => (code === 0 ? 'prepared' : run.output));
  return run;
}

const weightsSoFar = () =>
  statSync(path.join(folder, 'download/model.safetensors'), { throwIfNoEntry: false })?.size;

async function expectUsableCache() {
  expect(readdirSync(folder).sort()).toEqual(['lock', 'onnx-1']);
  const { tagger } = openTagger({ model: path.join(folder, 'onnx-1') });
  const embedding = await tagger.embed(await plain('red').jpeg().toBuffer());
  expect(Math.hypot(...embedding)).toBeCloseTo(1);
}

test('it is downloaded with a percentage, converted once, and only the result is kept', async () => {
  const run = prepare();
  expect(await run.ended).toBe('prepared');
  expect(run.output).toMatch(/downloading \(\d\d%\)\n[^]*downloading \(100%\)\nbeing set up/);
  await expectUsableCache();

  hub.stop();
  const again = prepare();
  expect([await again.ended, again.output]).toEqual(['prepared', '']);
});

test('a connection that keeps breaking off is resumed each time', async () => {
  hub.sendWeights = (response, bytes) => {
    const expected = hub.starts.at(-1) + PART;
    if (bytes.length <= PART) return sendWhole(response, bytes);
    sendStart(response, bytes, () => {}, PART);
    void until('the part', () => weightsSoFar() === expected).then(() => response.destroy());
  };
  expect(await prepare().ended).toBe('prepared');
  expect(hub.starts.slice(0, 3)).toEqual([0, PART, 2 * PART]);
  await expectUsableCache();
});

test.each([
  ['goes on from there', true, [0, PART]],
  ['starts over if the mirror knows no ranges', false, [0, 0]],
])('when a worker is killed half-way, the one that waited %s', async (_, knowsRanges, starts) => {
  Object.assign(hub, {
    knowsRanges,
    sendWeights: (...reply) => sendStart(...reply, () => {}, PART),
  });
  const first = prepare();
  await until('the first part', () => weightsSoFar() === PART);
  const second = prepare();
  await until("word of the other's progress", () => /downloading \([1-9]\d%\)/.test(second.output));
  expect(hub.starts).toEqual([0]);

  hub.sendWeights = sendWhole;
  first.child.kill('SIGKILL');
  expect(await second.ended).toBe('prepared');
  expect(hub.starts).toEqual(starts);
  await expectUsableCache();
});

test('workers that start together download it once', async () => {
  const runs = [prepare(), prepare(), prepare()];
  expect(await Promise.all(runs.map(({ ended }) => ended))).toEqual(runs.map(() => 'prepared'));
  expect(hub.starts).toEqual([0]);
  await expectUsableCache();
});

test.each([
  ['other bytes', (bytes) => Buffer.alloc(bytes.length), /not its makers' file, by its SHA-256/],
  ['a sign-in page', () => Buffer.from('<html>Sign in'), /something else was sent/],
])('%s in place of the weights: refused, and not kept', async (_, alter, message) => {
  hub.sendWeights = (response, bytes) => sendWhole(response, alter(bytes));
  expect(await prepare().ended).toMatch(message);
  expect(weightsSoFar()).toBeUndefined();

  hub.sendWeights = sendWhole;
  expect(await prepare().ended).toBe('prepared');
  await expectUsableCache();
});

test('a disk with too little room is named before anything is downloaded', async () => {
  const huge = { ...release, files: [{ ...release.files[0], bytes: 1e15 }] };
  expect(await prepare({ pinned: huge }).ended).toMatch(/needs \d+ MB of free space in/);
  expect(hub.requests).toBe(0);
});

(existsSync('/dev/full') ? test : test.skip).each([
  'download/model.safetensors',
  'partial/tokenizer.json',
])('a disk that fills up at %s is given its room back', async (file) => {
  mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
  symlinkSync('/dev/full', path.join(folder, file));
  expect(await prepare().ended).toMatch(/ENOSPC/);
  expect(readdirSync(folder)).toEqual(['lock']);

  expect(await prepare().ended).toBe('prepared');
  await expectUsableCache();
});

test('an https hub is asked for through HTTPS_PROXY', async () => {
  const proxy = await startProxy();
  const { host } = new URL(hub.url);
  hub.url = `https://${host}`;
  // The stand-in speaks no TLS, so this fails once the tunnel stands.
  const env = { HTTPS_PROXY: proxy.url, NO_PROXY: '' };
  expect(await prepare({ env }).ended).toMatch(/download of https:.* failed/);
  expect(proxy.tunnels).toEqual([host]);
});

test.each([
  ['cut short', (bytes) => bytes.subarray(0, 1000)],
  ['changed', (bytes) => bytes.fill('x', bytes.indexOf('Conv'), bytes.indexOf('Conv') + 4)],
])(
  "a folder of the makers' files is converted into the cache, and again if that is %s",
  async (_, damage) => {
    const before = readdirSync(published);
    const { recipe } = await openTagger({ model: published }).tagger.ready();
    expect(readdirSync(published)).toEqual(before);

    const converted = path.join(process.env.MILLRACE_CACHE, 'models/.converted');
    const file = path.join(
      converted,
      readdirSync(converted)[0],
      'onnx-1/onnx/vision_model_quantized.onnx',
    );
    writeFileSync(file, damage(readFileSync(file)));
    const { tagger } = openTagger({ model: published, retryAfter: '1ms' });
    await expect(tagger.ready()).rejects.toThrow(/unreadable/);
    expect(await until('the model', () => tagger.ready())).toMatchObject({ recipe });
  },
);
