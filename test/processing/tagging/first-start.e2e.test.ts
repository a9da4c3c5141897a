import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { installedFile } from '../../../src/platform/installation.ts';
import { barriersOn, Browser, describeInBrowser } from '../../support/browser.ts';
import { Instance, stepOf } from '../../support/instance.ts';
import { sendStart, sendWhole, startModelHub, startProxy } from '../../support/model-hub.ts';
import { picture } from '../../support/pictures.ts';
import { describeWithRealModels, MODEL_CACHE, SAMPLES } from '../../support/real-models.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { writeTinySiglip } from './tiny-siglip.ts';

const DOWNLOADING = 'The tagging model is downloading (50%). Tags will follow.';

/** Node.js options under which every process knows this release, as it knows the pinned ones. */
function pinning(model, release) {
  const releases = installedFile('dist/src/processing/tagging/local/siglip/releases.js');
  const script = path.join(scratchFolder(), 'pin.mjs');
  writeFileSync(
    script,
    `import { RELEASES } from '${pathToFileURL(releases)}';
     RELEASES.set('${model}', ${JSON.stringify(release)});`,
  );
  return `--import ${pathToFileURL(script)}`;
}

describe('while the model is downloaded', () => {
  const millrace = new Instance();
  const browser = new Browser();
  let hub, proxy, finishDownload, uploading;

  beforeAll(async () => {
    const published = scratchFolder();
    const release = writeTinySiglip(published);
    // The tiny model's scores mean nothing, so every picture is given the only term.
    const taxonomy = path.join(scratchFolder(), 'taxonomy.txt');
    writeFileSync(taxonomy, 'Red\n');
    hub = await startModelHub(`example/tiny/resolve/${release.revision}`, published);
    hub.sendWeights = (response) => response.writeHead(403).end();
    proxy = await startProxy();
    const patience = { waitForModel: '10ms', retryAfter: '10ms' };
    await millrace.start({
      config: {
        taxonomy,
        tagging: { model: 'example/tiny', minConfidence: 0, ...patience },
        mapping: { threshold: 0 },
        bulkWindow: 2,
      },
      env: {
        NODE_OPTIONS: pinning('example/tiny', release),
        HF_ENDPOINT: hub.url,
        HTTP_PROXY: proxy.url,
        NO_PROXY: '',
        MILLRACE_CACHE: scratchFolder(),
      },
    });
  });

  test('a failure is told in plain words, and its cause only to an admin', async () => {
    const { cause } = await millrace.until('the failure', async () => {
      const status = await millrace.get('/tagging');
      return status.cause?.includes('example/tiny') && status;
    });
    expect(cause).toContain(hub.url);
    await millrace.post('/users', { name: 'agency', role: 'contributor' });
    const { token } = (await millrace.post('/tokens', { name: 'agency' })).body;

    writeFileSync(path.join(millrace.folder, 'first.jpg'), await picture({ color: 'blue' }));
    const said = await millrace.cli(['upload', 'first.jpg', '--wait', '--json'], {
      MILLRACE_TOKEN: token,
    });
    expect(said.stderr).toContain('The tagging model is not available at the moment.');
    const search = await millrace.request('GET', '/api/assets?looksLike=blue', { token });
    expect(search.status).toBe(503);
    const shown = [
      said.stderr,
      JSON.parse(said.stdout).assets[0].warnings[0],
      search.body.detail,
      JSON.stringify((await millrace.request('GET', '/api/tagging', { token })).body),
    ];
    for (const text of shown) expect(text).toMatch(/tagging model/);
    for (const text of shown) expect(text).not.toMatch(/http|403|example/i);
  });

  test('the log and `upload --wait` give a percentage, and assets go on meanwhile', async () => {
    hub.sendWeights = (response, bytes) => {
      const half = Math.ceil(bytes.length / 2);
      hub.sendWeights = sendWhole;
      sendStart(
        response,
        bytes,
        () => (finishDownload = () => response.end(bytes.subarray(half))),
        half,
      );
    };
    mkdirSync(path.join(millrace.folder, 'shoot'));
    for (let width = 60; width < 64; width++) {
      writeFileSync(path.join(millrace.folder, `shoot/${width}.jpg`), await picture({ width }));
    }
    await millrace.until(
      'the download',
      async () => (await millrace.get('/tagging')).state === 'preparing',
    );
    uploading = millrace.spawn(['upload', 'shoot', '--wait']);
    await millrace.until('the percentage', () => uploading.output.includes(DOWNLOADING));
    expect(millrace.worker.output).toMatch(/The tagging model is downloading \(\d+%\)/);
    await millrace.until(
      'all to wait',
      async () => (await millrace.get('/assets?untagged=true')).total === 5,
    );
  });

  describeInBrowser('in Chromium', () => {
    test('the hub says so too', async () => {
      const page = await browser.open((await millrace.post('/sign-in-links', {})).body.url);
      await page.getByText(DOWNLOADING).waitFor();
      expect(await barriersOn(page)).toEqual([]);
    });
  });

  test('afterwards they are tagged, no more than `bulkWindow` at a time', async () => {
    finishDownload();
    await millrace.until('the upload to end', () => uploading.exitCode === 0);
    expect(uploading.output.match(/\.jpg +Red\n/g)).toHaveLength(4);

    const sent = (await millrace.get('/assets')).items;
    const assets = await Promise.all(
      sent.map((it) =>
        millrace.when(
          it,
          ({ status, terms }) => status === 'awaiting_approval' && terms.length > 0,
        ),
      ),
    );
    const spans = assets.map((it) => [
      stepOf(it, 'tag').startedAt,
      stepOf(it, 'approve').startedAt,
    ]);
    const atOnce = spans.map(
      ([time]) => spans.filter(([from, to]) => from <= time && time < to).length,
    );
    expect(Math.max(...atOnce)).toBeLessThanOrEqual(2);
    await millrace.until(
      "the worker's next report",
      async () => (await millrace.get('/tagging')).state !== 'preparing',
    );
    expect(await millrace.get('/tagging')).toEqual({ state: 'ready', message: null });
    expect(proxy.tunnels).toContain(new URL(hub.url).host);
  });
});

describeWithRealModels('with no configuration', () => {
  const millrace = new Instance();

  test('camera photos are tagged, and found by what they show', async () => {
    await millrace.start({ config: { tagging: undefined }, env: { MILLRACE_CACHE: MODEL_CACHE } });
    const photos = ['Canon PowerShot G11.jpg', 'Canon EOS 5D.jpg', 'Canon EOS 1000D.jpg'];
    const files = photos.map((name) => path.join(SAMPLES, 'camera', name));
    const { stdout } = await millrace.cli(['upload', ...files, '--wait', '--json']);
    const { assets } = JSON.parse(stdout);
    expect(assets.map(({ taggedBy }) => taggedBy)).toEqual(
      photos.map(() => 'google/siglip-base-patch16-224'),
    );
    expect(assets[0].terms).toContain('Nature > Sunset');
    expect(assets[2].terms).toContain('People');

    const found = async (text) => {
      const { items } = await millrace.get(`/assets?${new URLSearchParams({ looksLike: text })}`);
      return items.filter(({ match }) => !match.isWeak).map(({ name }) => name);
    };
    expect(await found('tomatoes')).toEqual([photos[1]]);
    expect(await found('people')).toEqual([photos[2]]);
    expect(await found('a polar bear')).toEqual([]);
  });
});
