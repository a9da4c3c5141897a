import { createHash, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { findFreePort } from '../../src/platform/ports.ts';
import { BEFORE_REFRESH, Browser, describeInBrowser } from '../support/browser.ts';
import { Library } from '../support/library.ts';
import { picture, scene } from '../support/pictures.ts';
import { button, screenshots, submit } from '../support/team.ts';

const library = new Library();
const browser = new Browser();

describeInBrowser('slips, failures and stale pages, in Chromium', () => {
  const pages = {};
  let url;
  let width = 100;
  const open = (name, route) => pages[name].goto(url + route).then(() => pages[name]);
  const see = (page, text) => page.getByText(text).first().waitFor();
  const upload = (name, fields) =>
    library.upload('agency', name, picture({ width: width++ }), fields);
  const approved = (name, fields) => library.approved(name, picture({ width: width++ }), fields);
  const userCalled = async (name) =>
    (await library.get('/users')).items.find((it) => it.name === name);

  beforeAll(async () => {
    const port = await findFreePort();
    url = `http://127.0.0.1:${port}`;
    await library.open({}, { MILLRACE_PORT: String(port) });
    await library.app.listen({ port, host: '127.0.0.1' });
    const roles = { sales: 'viewer', agency: 'contributor', brand: 'approver', owner: 'admin' };
    for (const [name, role] of Object.entries(roles)) {
      await library.addUser(name, role);
      const link = await library.post('admin', '/sign-in-links', { name });
      pages[name] = await browser.open(link.body.url);
      await pages[name].getByRole('navigation', { name: 'Main' }).waitFor();
    }
  }, 240_000);
  afterEach(async () => {
    expect(browser.faults.splice(0)).toEqual([]);
    for (const page of Object.values(pages)) await page.goto('about:blank');
  });

  test('review keeps its place and what was typed, and acts only on what was meant', async () => {
    const send = (name, size) =>
      library.upload('agency', name, scene({ width: size }).jpeg().toBuffer(), { batchId: 'day' });
    const [large, small] = [await send('large.jpg', 900), await send('small.jpg', 450)];
    const [third, fourth] = [await upload('third.jpg'), await upload('fourth.jpg')];
    const page = await open('brand', '/review');
    await button(page, 'small.jpg').click();
    await page.getByLabel('Comment', { exact: true }).fill('Too small');
    await page.getByRole('heading', { name: 'small.jpg' }).getByRole('link').click();
    await see(page, 'mapTaxonomy');
    await page.goBack();
    expect(await page.getByLabel('Comment', { exact: true }).inputValue()).toBe('Too small');

    await page.getByLabel('Add a tag').fill('half a wor');
    await page.keyboard.press('Escape');
    await page.route('**/metadata', (route) =>
      route.request().method() === 'PATCH' ? route.abort() : route.fallback(),
    );
    await page.getByLabel('Add a tag').fill('harbour');
    await button(page, 'large.jpg').click();
    await see(page, '“harbour” was not added to small.jpg. Millrace did not answer');
    await page.unrouteAll();
    await screenshots(page, 'review');
    await button(page, 'Dismiss').click();
    expect(await page.getByText('half a wor').count()).toBe(0);

    await button(page, 'small.jpg').click();
    await button(page, /Whole batch/).click();
    await see(page.getByRole('dialog'), 'Near-duplicate');
    await screenshots(page, 'batch');
    await submit(page, 'Approve 2');
    expect(await library.settled(large)).toMatchObject({ decisions: [{ comment: null }] });
    expect(await library.view(small)).toMatchObject({
      decisions: [{ comment: 'Too small' }],
      tags: [],
    });

    // The second press comes in the very moment that the next asset appears.
    await page.getByRole('heading', { name: 'third.jpg' }).waitFor();
    await page.evaluate(`new MutationObserver((_, observer) => {
      if (document.querySelector('.panel h2')?.textContent !== 'fourth.jpg') return;
      observer.disconnect();
      setTimeout(() => document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'a', bubbles: true })), 100);
    }).observe(document.body, { childList: true, subtree: true })`);
    await button(page, 'Reject').click();
    await page.getByRole('heading', { name: 'fourth.jpg' }).waitFor();
    await button(page, 'Reject').click({ trial: true });
    expect((await library.settled(third)).status).toBe('rejected');
    expect((await library.view(fourth)).decisions).toEqual([]);

    const sender = await open('agency', '/library');
    await see(sender, 'Your upload third.jpg was rejected.');
    await see(sender, 'No worker is running, so new files and jobs wait.');
    await screenshots(sender, 'rejected');
    await sender.getByRole('link', { name: 'See why' }).click();
    await see(sender, 'Rejected by brand');
    expect(await sender.getByText('Your upload third.jpg').count()).toBe(0);
  }, 180_000);

  test('ticks are listed, end with their use, and a stale one blocks nothing', async () => {
    const [kept, stale] = [await approved('kept.jpg'), await approved('stale.jpg')];
    await library.post('agency', '/collections', { name: 'Press kit' });
    const page = await open('agency', '/library');
    for (const { name } of [kept, stale]) await page.getByLabel(`Select ${name}`).check();
    await library.request('admin', 'DELETE', `/api/assets/${stale.id}`);
    await page.route('**/api/assets?limit=60*', async (route) =>
      route.fulfill({ json: { ...(await (await route.fetch()).json()), next: 'more' } }),
    );
    await page.reload();
    await page.evaluate('scrollTo(0, document.body.scrollHeight)');
    await button(page, 'Show more').click({ trial: true });
    await screenshots(page, 'ticks');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await button(page, '2 selected 1 not shown').click();
    await button(page, 'Untick stale.jpg').waitFor();
    await submit(page, 'Close');
    await button(page, 'Share').click();
    await see(page, 'This leaves out 1 asset');
    await button(page, 'Create link').click();
    await page.getByLabel('Link', { exact: true }).waitFor();
    await submit(page, 'Close');
    expect((await library.get('/shares')).items).toMatchObject([{ assetIds: [kept.id] }]);
    expect(await page.getByLabel('Select kept.jpg').isChecked()).toBe(false);

    await page.getByLabel('Select kept.jpg').check();
    await button(page, 'Add to collection').click();
    await page.getByLabel('Name').fill('press KIT ');
    await submit(page, 'Add');
    expect((await library.get('/collections')).items).toMatchObject([
      { name: 'Press kit', assets: 1 },
    ]);
    expect(await page.getByLabel('Select kept.jpg').isChecked()).toBe(false);
  }, 120_000);

  test('the library follows an edit of many and a rename, and Operations says whose they were', async () => {
    const asset = await approved('crew.jpg', { metadata: { campaign: 'Spring' } });
    const route = `/api/assets/${asset.id}/metadata`;
    await library.request('admin', 'PATCH', route, { addTags: ['People'] });
    const folder = path.posix.dirname(asset.path);
    const page = await open('owner', `/library?${new URLSearchParams({ folder })}`);
    await button(page, 'Edit all').click();
    await button(page, 'Save').click();
    await see(page, 'There is nothing to save.');
    await page.getByLabel('Tags to remove').fill('people');
    await page.getByRole('combobox', { name: 'Field' }).fill('Title');
    await page.getByLabel('Value').fill('The crew');
    await submit(page, 'Save');
    expect((await library.settled(asset)).tags).toEqual([]);
    const listed = page.getByRole('list', { name: 'Assets' }).getByText('The crew').first();
    await listed.waitFor(BEFORE_REFRESH);

    await button(page, 'Rename folder').click();
    await page.getByLabel('New path').fill('Old Work');
    await screenshots(page, 'rename');
    await submit(page, 'Move');
    await see(page, 'The job above may still be running');
    await library.settle();
    await listed.waitFor(BEFORE_REFRESH);
    await page.reload();
    await listed.waitFor();

    // This library has no Temporal for a health check to ask.
    const checks = [{ name: 'workers', status: 'critical', detail: 'no worker polls: media' }];
    await page.route('**/health', (route) => route.fulfill({ json: { checks } }));
    await open('owner', '/operations');
    await see(page, 'no worker polls: media. Start a worker');
    await see(page, 'Start one with “millrace worker”');
    const row = page.getByRole('row', { name: /Move folder .*, to \/old-work.* \d{4}.* · owner/ });
    await row.scrollIntoViewIfNeeded();
    await screenshots(page, 'operations');
  }, 120_000);

  test("an asset's page is in plain words, and leaves a viewer's screen with a hold", async () => {
    const asset = await approved('lake.jpg', { metadata: { exposureTime: 0.0006697923644 } });
    const { id } = (await library.post('admin', '/collections', { name: 'Lakes' })).body;
    await library.post('admin', `/collections/${id}/add`, { assetIds: [asset.id] });
    const share = (await library.post('admin', '/shares', { collectionId: id })).body;
    await library.request('admin', 'DELETE', `/api/shares/${share.id}`);
    const viewer = await open('sales', `/assets/${asset.id}`);
    await see(viewer, '1/1493 s');

    const page = await open('brand', `/assets/${asset.id}`);
    await page.getByText('A link to it ended').scrollIntoViewIfNeeded();
    const trail = await page.getByRole('group', { name: 'Audit trail' }).innerText();
    expect(trail).not.toMatch(/[\da-f]{8}-|\dT\d/);
    await screenshots(page, 'audit');
    await library.post('brand', `/assets/${asset.id}/hold`, { reason: 'Claim 4' });
    await see(viewer, 'This asset is not available');
    expect(await viewer.getByRole('main').locator('img').count()).toBe(0);

    await open('sales', '/library?looksLike=red');
    await viewer.getByRole('searchbox').fill('blue');
    await viewer.waitForURL(`${url}/library?looksLike=blue`);
    expect((await viewer.goto(`${url}/libary`)).status()).toBe(404);
    await see(viewer, 'There is no such page');
  }, 120_000);

  test("a held picture leaves a viewer's open library", async () => {
    const [held] = [await approved('claimed.jpg'), await approved('free.jpg')];
    const link = await library.post('admin', '/sign-in-links', { name: 'sales' });
    const page = await browser.open(link.body.url);
    await page.getByRole('navigation', { name: 'Main' }).waitFor();
    await page.clock.install();
    await page.goto(`${url}/library`);
    await see(page, 'claimed.jpg');
    await screenshots(page, 'viewer-library');
    await library.post('brand', `/assets/${held.id}/hold`, { reason: 'Claim 5' });
    await page.clock.fastForward(30_000);
    await page.getByText('claimed.jpg').waitFor({ state: 'detached', ...BEFORE_REFRESH });
    await see(page, 'free.jpg');
    await page.close();
  }, 120_000);

  test("a contributor hears of a rejected edit to someone else's asset", async () => {
    const assets = [await approved('pier.jpg'), await approved('quay.jpg')];
    for (const asset of assets) {
      await library.edit('agency', asset, { title: 'Jetty' });
      await library.decide('brand', await library.settled(asset), 'reject', 'It is no jetty');
    }
    await library.settle();
    const page = await open('agency', '/collections');
    await see(page, 'quay.jpg and more of your uploads or changes were rejected.');
    await page.getByRole('link', { name: 'See which' }).click();
    await see(page, 'My rejected uploads and changes');
    await screenshots(page, 'rejected-edits');
    await page.getByRole('link', { name: /pier\.jpg/ }).click();
    await see(page, 'Your edit was rejected: “It is no jetty”');
  }, 120_000);

  test('two admins edit one person at once, and nobody demotes themselves unasked', async () => {
    const page = await open('owner', '/admin');
    await button(page, 'Edit sales').click();
    await page.getByLabel('Only these folders').fill('/');
    await button(page, 'Save').click();
    expect(await page.getByRole('alert').innerText()).toMatch(/^Folders: expected/);
    await page.getByLabel('Only these folders').fill('northwater, fernhill');
    await page.keyboard.press('Enter');
    await library.request('admin', 'PATCH', '/api/users/sales', { folders: ['/press'] });
    await button(page, 'Save').click();
    await see(page, 'Someone has changed sales meanwhile, to: Viewer · /press.');
    await screenshots(page, 'person');
    await button(page, 'Go on from there').click();
    await submit(page, 'Save');
    expect((await userCalled('sales')).folders).toEqual(['/northwater', '/fernhill']);

    await button(page, 'Edit owner').click();
    await page.getByRole('combobox', { name: 'Role' }).selectOption('viewer');
    await button(page, 'Save').click();
    await page.locator('input[type=checkbox]:invalid').waitFor();
    expect((await userCalled('owner')).role).toBe('admin');
    await page.getByLabel('Give up my admin role').check();
    await submit(page, 'Save');
    await see(page, 'Your role does not include this page');
  }, 120_000);

  test('a file that failed is still listed after a reload, and a large one resumes at its part', async () => {
    const page = await open('agency', '/upload');
    const file = path.join(library.folder, 'film.bin');
    const bytes = Buffer.alloc(33 * 2 ** 20, randomBytes(1021));
    writeFileSync(file, bytes);
    const send = async () => {
      await page.getByLabel('Choose files').setInputFiles(file);
      await button(page, 'Upload 1 file').click();
    };
    await page.route('**/*.initiateUpload.json', (route) =>
      route.fulfill({ status: 413, json: { detail: 'It is too large.' } }),
    );
    await send();
    await see(page, 'It is too large.');
    await page.unrouteAll();
    await page.reload();
    await see(page, 'It is too large. To send it, choose the file again.');
    await screenshots(page, 'unsent');

    await page.route('**/parts/**', (route) => route.abort(), { times: 1 });
    await send();
    await see(page, '1 of 1 received');
    const [asset] = (await library.get('/assets?q=film')).items;
    expect((await library.settled(asset)).sha256).toBe(
      createHash('sha256').update(bytes).digest('hex'),
    );
  }, 120_000);

  test('a term with a comma is one tag, a group is not taught, and a limit explains no error rates', async () => {
    const taxonomy = path.join(library.folder, 'terms.txt');
    writeFileSync(taxonomy, 'Food, Drink\nShot > Pack\nShot > Life\n');
    await library.apply({ taxonomy, mapping: { oneOf: ['Shot'] } });
    await library.settle();
    const asset = await approved('lunch.jpg');
    const page = await open('brand', '/library?q=lunch');
    await button(page, 'Edit all').click();
    await page.getByLabel('Tags to add').fill('Food, Drink');
    await page.locator('option[value="Food, Drink"]').first().waitFor({ state: 'attached' });
    await screenshots(page, 'edit-all');
    await submit(page, 'Save');
    expect((await library.settled(asset)).terms).toEqual(['Food, Drink']);

    await open('brand', '/terms?term=Shot');
    await see(page, 'This only groups the terms below it');
    await screenshots(page, 'terms-group');

    await library.request('admin', 'PATCH', '/api/users/brand', { folders: ['/lunch'] });
    await open('brand', '/review?view=sources');
    await see(page, 'not shown to someone who is limited');
  }, 120_000);
});
