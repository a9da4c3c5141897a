import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { encoded, testWithFfmpeg } from '../processing/media/ffmpeg.ts';
import { tagged } from '../processing/media/reading.ts';
import { onEachSetUp } from '../support/backends.ts';
import { stepOf } from '../support/instance.ts';
import { quarters, quartersOf } from '../support/pictures.ts';
import { ServedLibrary } from '../support/served-library.ts';
import { tagsIn } from '../support/tags.ts';

const RIGHTS = { Rights: '© Studio', Creator: ['One', 'Two'], Credit: 'Agency' };
const metadata = {
  copyright: '© Studio',
  creator: ['One', 'Two'],
  credit: 'Agency',
  title: 'Private',
};

onEachSetUp((environment) => {
  const millrace = new ServedLibrary();
  beforeAll(async () => {
    const config = {
      approval: [{ auto: true }],
      renditions: {
        square: { width: 64, height: 64, fit: 'cover', format: 'webp' },
        print: { width: 100, format: 'tiff', colorSpace: 'cmyk', dpi: 300 },
        flyer: { width: 100, colorSpace: 'cmyk', dpi: 300 },
      },
      publish: {
        site: { type: 'folder', path: 'site', renditions: ['square', 'print', 'flyer', 'video'] },
      },
      delivery: { access: 'public', backgrounds: ['00f'] },
    };
    await millrace.start({ config, env: await environment() });
  });
  const isPublished = (asset) => stepOf(asset, 'publish').state === 'done';
  const onSite = (file) => readFileSync(path.join(millrace.folder, 'site', file));

  test('renditions leave with the rights alone, follow the focal point, and keep their address', async () => {
    const photo = tagged(
      await quarters(300, 100).jpeg().toBuffer(),
      '-Make=Camera',
      '-XMP:Title=Inside',
    );
    const asset = await millrace.when(
      await millrace.upload('a.jpg', photo, { metadata }),
      isPublished,
    );
    const media = (at) => millrace.request('GET', `/media${at}?width=64&height=64&fit=cover`);
    const { url } = (await millrace.post('/shares', { assetIds: [asset.id] })).body;
    const shared = Buffer.from(await (await fetch(`${url}/${asset.id}/preview`)).arrayBuffer());
    const forPrint = [onSite(`${asset.path}.print.tif`), onSite(`${asset.path}.flyer.jpg`)];
    for (const file of [
      ...forPrint,
      onSite(`${asset.path}.square.webp`),
      shared,
      (await media(asset.path)).body,
    ])
      expect(tagsIn(file)).toEqual(RIGHTS);
    for (const file of forPrint)
      expect(await sharp(file).metadata()).toMatchObject({
        space: 'cmyk',
        density: 300,
        hasProfile: true,
      });

    await millrace.request('PATCH', `/api/assets/${asset.id}/metadata`, {
      json: { set: { focalPoint: '0.1, 0.5' } },
    });
    await millrace.until(
      'the new crop',
      async () => (await quartersOf(onSite(`${asset.path}.square.webp`))) === 'red red blue blue',
    );
    expect((await millrace.cli(['move-folder', '/images', '/archive'])).stdout).toMatch(
      'move: 1 asset',
    );
    await millrace.until('the target to follow', () => onSite('/archive/uncategorized/a.jpg'));
    expect(await quartersOf((await media(asset.path)).body)).toBe('red red blue blue');
    const padded = await millrace.request(
      'GET',
      `/media/${asset.id}?width=64&height=64&fit=contain&background=00f`,
    );
    expect(await quartersOf(padded.body)).toBe('blue blue blue blue');
    expect((await millrace.request('GET', `/media/${asset.id}?background=123456`)).status).toBe(
      400,
    );
  });

  testWithFfmpeg('a video gets an MP4 for browsers, with the rights alone', async () => {
    const hdr = '-colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67';
    const movie = encoded(
      await quarters(1602, 900).png().toBuffer(),
      `-t 0.3 ${hdr} -metadata title=Inside -f mov`,
    );
    const asset = await millrace.when(
      await millrace.upload('a.mov', movie, { metadata }),
      isPublished,
    );
    expect(asset.warnings).toEqual([]);
    // The run that found it to be a video has also converted it.
    expect(asset.workflowId).toMatch(/_run1$/);
    expect(asset.renditions).toContainEqual(
      expect.objectContaining({ name: 'video', type: 'video/mp4', width: 1280, height: 720 }),
    );
    const names = ['XMP:all', 'Title', 'CompressorID', 'ImageHeight'];
    expect(tagsIn(onSite(`${asset.path}.video.mp4`), names)).toEqual({
      ...RIGHTS,
      CompressorID: 'avc1',
      ImageHeight: 720,
    });
  });
});
