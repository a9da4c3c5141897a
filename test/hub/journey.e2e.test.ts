import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { unzipSync } from 'fflate';
import { encoded, testWithFfmpeg } from '../processing/media/ffmpeg.ts';
import { onEachSetUp } from '../support/backends.ts';
import { barriersOn, Browser, describeInBrowser } from '../support/browser.ts';
import { Instance } from '../support/instance.ts';
import { picture } from '../support/pictures.ts';

const browser = new Browser();
const PASSWORD = 'a long enough password';
const COLOURS = {
  'kayak.jpg': '#cc2222',
  'forest.jpg': '#22aa44',
  'lake.jpg': '#2244cc',
  'blurred.jpg': '#888888',
};

const button = (page, name) => page.getByRole('button', { name });
const heading = (page, name) => page.getByRole('heading', { name });
const tiles = (page) => page.getByRole('list', { name: 'Assets' }).locator('strong');
const fileOf = async (name, color = COLOURS[name]) => ({
  name,
  mimeType: 'image/jpeg',
  buffer: await picture({ color }),
});

function go(page, name) {
  return page.getByRole('navigation').getByRole('link', { name }).click();
}

async function download(page, link) {
  const [saved] = await Promise.all([page.waitForEvent('download'), link.click()]);
  return readFileSync(await saved.path());
}

// One story, so each test begins where the last ended.
function journey(environment) {
  const millrace = new Instance();
  const assetNamed = async (name) =>
    (await millrace.get('/assets')).items.find((it) => it.name === name);
  let admin, agency, link;

  beforeAll(async () => {
    const uploadForm = [
      { name: 'brand', label: 'Brand', options: ['Northwater'] },
      { name: 'campaign', label: 'Campaign', required: true },
    ];
    await millrace.start({ config: { hub: { uploadForm } }, env: await environment() });
  });
  afterEach(() => expect(browser.faults.splice(0)).toEqual([]));

  test('a one-time link signs the admin in, to a screen that says what to do', async () => {
    admin = await browser.open((await millrace.post('/sign-in-links', {})).body.url);
    await admin.getByRole('link', { name: 'Upload your first files' }).waitFor();
    expect(admin.url()).toBe(`${millrace.url}/library`);
    expect(await barriersOn(admin)).toEqual([]);
  });

  test('the admin adds a contributor, who signs in at the page they asked for', async () => {
    await go(admin, 'People');
    await button(admin, 'Add a person').click();
    await admin.getByLabel(/^Name/).fill('agency');
    await admin.getByLabel('Role').selectOption('contributor');
    await admin.getByLabel('Password').fill(PASSWORD);
    await button(admin, 'Save').click();
    await button(admin, 'Edit agency').waitFor();
    expect(await barriersOn(admin)).toEqual([]);

    agency = await browser.open(`${millrace.url}/upload`);
    await agency.getByLabel('Name').fill('agency');
    await agency.getByLabel('Password').fill('a guess');
    await button(agency, 'Sign in').click();
    expect(await agency.getByRole('alert').innerText()).toMatch(/wrong/);
    expect(await barriersOn(agency)).toEqual([]);
    await agency.getByLabel('Password').fill(PASSWORD);
    await button(agency, 'Sign in').click();
    await heading(agency, 'Drop files').waitFor();
    expect(await agency.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual([
      'Library',
      'Upload',
      'Collections',
      'Shares',
      'API',
    ]);
  });

  test('uploads advance to review on screen, and a refused file says why', async () => {
    const files = await Promise.all(Object.keys(COLOURS).map((name) => fileOf(name)));
    const empty = { name: 'empty.jpg', mimeType: 'image/jpeg', buffer: Buffer.alloc(0) };
    await agency.getByLabel('Choose files').setInputFiles([...files, empty]);
    await agency.getByLabel('Brand').selectOption('Northwater');
    await agency.getByLabel('Campaign').fill('Spring');
    await button(agency, 'Upload 5 files').click();
    await agency.getByText('In review').nth(3).waitFor();
    expect(await agency.getByRole('alert').innerText()).toMatch(/empty/);
    expect(await assetNamed('kayak.jpg')).toMatchObject({
      uploadedBy: 'agency',
      metadata: { brand: 'Northwater', campaign: 'Spring' },
    });
    expect(await barriersOn(agency)).toEqual([]);
  });

  test('an approver corrects an asset, and rejects another by keyboard', async () => {
    await go(admin, 'Review');
    await button(admin, 'kayak.jpg').click();
    await admin.getByLabel('Add a tag').fill('paddling');
    await admin.keyboard.press('Enter');
    await button(admin, 'Remove the tag paddling').waitFor();
    await button(admin, 'Add a field').click();
    await admin.getByLabel(/^Field/).fill('copyright');
    await admin.getByLabel('Value').fill('<b>Northwater</b>');
    await button(admin, 'Save').click();
    await admin.getByRole('definition').getByText('<b>Northwater</b>').waitFor();
    expect(await barriersOn(admin)).toEqual([]);

    await button(admin, 'blurred.jpg').click();
    await admin.keyboard.type('cOut of focus\nr');
    const { decisions } = await millrace.when(await assetNamed('blurred.jpg'), 'rejected');
    expect(decisions).toMatchObject([{ approver: 'admin', comment: 'Out of focus' }]);
    await button(admin, 'blurred.jpg').waitFor({ state: 'detached' });
  });

  test('a name sent again becomes a version, which a decision on the old one does not reach', async () => {
    await button(admin, 'lake.jpg').click();
    await agency.getByLabel('Choose files').setInputFiles(await fileOf('lake.jpg', '#113399'));
    await button(agency, 'Upload 1 file').click();
    expect(await agency.getByLabel('New version of lake.jpg').isChecked()).toBe(true);
    await button(agency, 'Continue').click();
    const lake = await assetNamed('lake.jpg');
    await millrace.when(lake, (it) => it.version === 2 && it.status === 'awaiting_approval');

    await button(admin, 'Show it as it is now').waitFor();
    const preview = admin.getByRole('img', { name: 'Preview of lake.jpg' });
    expect(await preview.getAttribute('src')).toMatch(/version=1$/);
    await admin.keyboard.press('a');
    await admin.getByRole('alert').waitFor();
    expect(await millrace.get(`/assets/${lake.id}`)).toMatchObject({ decisions: [], live: null });
    await button(admin, 'Show it as it is now').click();
    expect(await preview.getAttribute('src')).toMatch(/version=2$/);
  });

  test('the rest of the batch is approved at once', async () => {
    await admin.keyboard.press('a');
    await button(admin, 'lake.jpg').waitFor({ state: 'detached' });
    await button(admin, 'Whole batch, 2 assets').click();
    expect(await barriersOn(admin)).toEqual([]);
    await button(admin, 'Approve 2').click();
    await heading(admin, 'You are all caught up').waitFor();
    for (const name of ['kayak.jpg', 'forest.jpg', 'lake.jpg'])
      await millrace.when(await assetNamed(name), 'approved');
  });

  test('search and facets narrow the library, and outlast a reload', async () => {
    await go(admin, 'Library');
    await admin.getByRole('searchbox').fill('paddling');
    await admin.getByText('1 asset', { exact: true }).waitFor();
    expect(await tiles(admin).allInnerTexts()).toEqual(['kayak.jpg']);
    await admin.getByRole('searchbox').fill('');
    await admin.waitForURL((url) => !url.searchParams.has('q'));
    await button(admin, /^Green/).click();
    await admin.reload();
    await tiles(admin).first().waitFor();
    expect(await tiles(admin).allInnerTexts()).toEqual(['forest.jpg']);
    expect(await barriersOn(admin)).toEqual([]);
  });

  test('a link with a password lets a stranger download one asset, or a ZIP', async () => {
    await admin.getByLabel('Select forest.jpg').check();
    await button(admin, 'Remove the filter').click();
    await admin.getByLabel('Select kayak.jpg').check();
    await button(admin, 'Share').click();
    await admin.getByLabel('Password').fill(PASSWORD);
    await button(admin, 'Create link').click();
    link = await admin.getByRole('textbox', { name: 'Link' }).inputValue();
    await admin.keyboard.press('Escape');

    const stranger = await browser.open(link);
    expect(await barriersOn(stranger)).toEqual([]);
    await stranger.getByLabel('Password').fill(PASSWORD);
    await button(stranger, 'Open').click();
    const one = await download(
      stranger,
      stranger.getByRole('link', { name: 'Download kayak.jpg' }),
    );
    expect(one.equals((await fileOf('kayak.jpg')).buffer)).toBe(true);
    const zip = await download(stranger, stranger.getByRole('link', { name: 'Download all' }));
    expect(Object.keys(unzipSync(zip)).sort()).toEqual([
      'northwater/spring/forest.jpg',
      'northwater/spring/kayak.jpg',
    ]);
    expect(await barriersOn(stranger)).toEqual([]);
  });

  test('a revoked link ends', async () => {
    await go(admin, 'Shares');
    await button(admin, 'Revoke').waitFor();
    expect(await barriersOn(admin)).toEqual([]);
    await button(admin, 'Revoke').click();
    await button(admin.getByRole('dialog'), 'Revoke').click();
    await heading(admin, 'No links yet').waitFor();
    expect((await fetch(link)).status).toBe(404);
  });

  test("an asset's page restores an earlier version", async () => {
    await admin.goto(`${millrace.url}/assets/${(await assetNamed('lake.jpg')).id}`);
    await button(admin, 'Restore version 1').click();
    await admin.getByText('Version 2 stays in use').waitFor();
    const bytes = await download(admin, admin.getByRole('link', { name: 'Download', exact: true }));
    expect(bytes.equals((await fileOf('lake.jpg')).buffer)).toBe(true);
    expect(await barriersOn(admin)).toEqual([]);
  });

  test('a viewer sees approved assets, with nothing to change', async () => {
    await millrace.post('/users', { name: 'sales', role: 'viewer' });
    const viewer = await browser.open(
      (await millrace.post('/sign-in-links', { name: 'sales' })).body.url,
    );
    await tiles(viewer).first().waitFor();
    expect((await tiles(viewer).allInnerTexts()).sort()).toEqual([
      'forest.jpg',
      'kayak.jpg',
      'lake.jpg',
    ]);
    await viewer.getByRole('link', { name: 'lake.jpg' }).click();
    expect(await viewer.getByRole('img', { name: 'Preview' }).getAttribute('src')).toMatch(
      /version=2$/,
    );
    expect(await viewer.getByRole('main').getByRole('button').count()).toBe(0);
    await viewer.close();
  });

  test('a deleted asset is restored from the library', async () => {
    await button(admin, 'Delete').click();
    await button(admin.getByRole('dialog'), 'Delete').click();
    await admin.getByLabel('Only deleted').click();
    await button(admin, 'Restore lake.jpg').click();
    await heading(admin, 'Nothing matches').waitFor();
    expect(await assetNamed('lake.jpg')).toMatchObject({ deletedAt: null });
  });

  test('a dropped folder gives the files at any depth in it', async () => {
    const folder = path.join(millrace.folder, 'shoot');
    mkdirSync(path.join(folder, 'day one'), { recursive: true });
    for (const name of ['day one/a.jpg', '.DS_Store']) writeFileSync(path.join(folder, name), 'x');
    await heading(agency, 'Drop files').hover();
    const { x, y } = await heading(agency, 'Drop files').boundingBox();
    const devTools = await agency.context().newCDPSession(agency);
    const data = { items: [], files: [folder], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await devTools.send('Input.dispatchDragEvent', { type, x, y, data });
    await button(agency, 'Leave out shoot/day one/a.jpg').waitFor();
    expect(await button(agency, 'Leave out').count()).toBe(1);
  });

  test('why a newer file was not taken in is said once', async () => {
    const externalId = 'buoy';
    const asset = await millrace.upload('buoy.jpg', picture({ color: '#ee8800' }), { externalId });
    await millrace.announce({ externalId, url: `${millrace.url}/gone.jpg` });
    await millrace.when(asset, ({ incoming }) => incoming?.status === 'failed');
    await admin.goto(`${millrace.url}/assets/${asset.id}`);
    await heading(admin, 'buoy.jpg').waitFor();
    expect(await admin.getByText('was not taken in').count()).toBe(1);
  });

  testWithFfmpeg('a video that browsers cannot open plays on its page', async () => {
    const movie = encoded(await picture({ format: 'png' }), '-t 2 -c:v mpeg4 -f avi');
    const asset = await millrace.when(
      await millrace.upload('clip.avi', movie),
      'awaiting_approval',
    );
    await admin.goto(`${millrace.url}/assets/${asset.id}`);
    const duration = await admin.locator('video').evaluate(async (video) => {
      await Object.assign(video, { muted: true }).play();
      await new Promise((resolve) => video.addEventListener('ended', resolve));
      return video.currentTime;
    });
    expect(duration).toBeCloseTo(2, 0);
  });

  test('operations pauses processing, and the API can be browsed', async () => {
    await go(admin, 'Operations');
    await button(admin, 'Pause processing').click();
    await admin.getByText('Processing is paused. Uploads').waitFor();
    expect((await millrace.get('/queue')).paused).toBe(true);
    expect(await barriersOn(admin)).toEqual([]);

    await go(admin, 'API');
    await admin.getByText('/api/assets/{id}/decision').click();
    await admin.getByText('approve | reject').first().waitFor();
    expect(await barriersOn(admin)).toEqual([]);
  });

  test('signing out ends the session', async () => {
    await button(agency, 'Sign out').click();
    await heading(agency, 'Sign in to Millrace').waitFor();
    expect((await agency.request.get(`${millrace.url}/api/assets`)).status()).toBe(401);
  });
}

describeInBrowser('the hub, in Chromium', () => onEachSetUp(journey));
