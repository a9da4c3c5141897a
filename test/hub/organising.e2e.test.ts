import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { barriersOn, BEFORE_REFRESH, Browser, describeInBrowser } from '../support/browser.ts';
import { jsonLines } from '../support/feeds.ts';
import { startFileServer } from '../support/file-server.ts';
import { Instance } from '../support/instance.ts';
import { picture } from '../support/pictures.ts';
import { button, screenshot, submit, Team } from '../support/team.ts';

const millrace = new Instance();
const browser = new Browser();
const team = new Team(millrace, browser);

describeInBrowser('organising, sharing and people, in Chromium', () => {
  let assets;
  beforeAll(async () => {
    const shop = { sources: ['./shop.jsonl'], files: '.', approval: 'auto' };
    await millrace.start({ config: { feeds: { shop } } });
    await team.add('agency', { role: 'contributor', password: 'the first password' });
    await team.add('brand', { role: 'approver' });
    await team.add('owner', { role: 'admin' });
    assets = await team.send('agency', ['a.jpg', 'b.jpg', 'c.jpg'], {
      metadata: { campaign: 'Spring' },
    });
    for (const asset of assets.slice(0, 2)) await team.decide(asset, 'approve');
  });
  afterEach(() => expect(browser.faults.splice(0)).toEqual([]));

  test('a selection survives Back, and becomes a collection whose link follows approval', async () => {
    const page = await team.open('agency', '/library');
    await page.getByLabel('Select a.jpg').check();
    await page.getByRole('link', { name: /b\.jpg/ }).click();
    await page.getByRole('heading', { name: 'b.jpg' }).waitFor();
    await page.goBack();
    await button(page, 'All').click();
    await page.getByText('3 selected').waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await screenshot(page, 'selection');
    await button(page, 'Add to collection').click();
    await page.getByLabel('Name').fill('Press <kit>');
    await submit(page, 'Add');

    await page.getByRole('link', { name: 'Collections' }).click();
    await page.getByRole('cell', { name: '3 assets' }).waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await screenshot(page, 'collections');
    await button(page, 'Share').click();
    await button(page, 'Create link').dblclick({ delay: 110 });
    const url = await page.getByLabel('Link', { exact: true }).inputValue();
    expect((await millrace.get('/shares')).items).toHaveLength(1);
    const guest = await browser.open(url);
    await guest.getByRole('heading', { name: 'Press <kit>' }).waitFor();
    expect(await guest.locator('li img').count()).toBe(2);
    await team.decide(assets[2], 'approve');
    await guest.reload();
    expect(await guest.locator('li img').count()).toBe(3);
    await screenshot(guest, 'share');

    await team.open('agency', '/shares');
    await page.setViewportSize({ width: 375, height: 700 });
    await page.getByText('and 2 more').waitFor();
    const { x, width } = await button(page, 'Revoke').boundingBox();
    expect(x + width).toBeLessThan(375);
    await screenshot(page, 'shares-phone');
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  test('many assets are edited at once, and their folder is moved', async () => {
    const page = await team.open('owner', '/library');
    await page.getByLabel('Select a.jpg').check();
    await button(page, 'Edit').click();
    await page.getByLabel('Tags to add').fill('hero, spring');
    await screenshot(page, 'edit-many');
    await submit(page, 'Save');
    await millrace.when(assets[0], ({ tags }) => tags.length === 2);
    await page.getByText('1 selected').waitFor({ state: 'detached' });

    const folder = assets[0].path.replace('/a.jpg', '');
    await team.open('owner', `/library?${new URLSearchParams({ folder })}`);
    await button(page, 'Edit all').click();
    await page.getByText('This reaches 3 assets').waitFor();
    await page.getByRole('combobox', { name: 'Field' }).fill('Copyright');
    await page.getByLabel('Value').fill('© Example');
    await submit(page, 'Save');
    await millrace.when(assets[2], ({ metadata }) => metadata.copyright === '© Example');
    const edit = ['edit', '--folder', folder, '--meta'];
    await millrace.cli([...edit, 'keywords=lake']);
    await millrace.cli([...edit, 'keywords=red', '--meta', 'keywords=old']);
    for (const [change, value, keywords] of [
      [undefined, 'summer', 'lake,red,old,summer'],
      ['remove', 'old', 'lake,red,summer'],
      ['replace', 'boat', 'boat'],
    ]) {
      await button(page, 'Edit all').click();
      await page.getByRole('combobox', { name: 'Field' }).fill('Keywords');
      await page.getByLabel('Value').fill(value);
      if (change) await page.getByRole('combobox', { name: 'Change' }).selectOption(change);
      await submit(page, 'Save');
      await millrace.when(assets[2], ({ metadata }) => String(metadata.keywords) === keywords);
    }
    await millrace.cli([...edit, 'keywords=a', '--remove', 'keywords=boat']);
    await millrace.cli([...edit, 'keywords=b']);
    await millrace.when(assets[2], ({ metadata }) => String(metadata.keywords) === 'a,b');
    await millrace.cli([...edit, 'keywords=c', '--lists', 'replace']);
    await millrace.when(assets[2], ({ metadata }) => String(metadata.keywords) === 'c');
    await screenshot(page, 'library');
    const download = page.waitForEvent('download');
    await page.getByRole('link', { name: 'Export' }).click();
    expect(await (await download).failure()).toBe(null);

    const brand = await team.open('brand', `/library?${new URLSearchParams({ folder })}`);
    await button(brand, 'Rename folder').click();
    await brand.getByLabel('New path').fill('/archive');
    await submit(brand, 'Move');
    await millrace.when(
      assets[1],
      ({ path, status }) => path === '/archive/b.jpg' && status === 'approved',
    );
    await brand.getByText('Folder: /archive').waitFor();
    await brand.getByText('Move · Done · 3 of 3 assets').waitFor();
    await brand.getByLabel('Select b.jpg').waitFor(BEFORE_REFRESH);
    await team.open('owner', '/operations');
    await page.getByRole('row', { name: /Move.*Done.*3 of 3 assets/ }).waitFor();
  });

  test("a facet's count is what a click gives", async () => {
    await millrace.when(
      await millrace.upload('blue.jpg', picture({ color: 'blue' })),
      'awaiting_approval',
    );
    const page = await team.open('owner', '/library');
    const facet = page
      .getByRole('group', { name: 'Folder' })
      .getByRole('button', { name: /archive/ });
    expect(await facet.locator('small').textContent()).toBe('3');
    await facet.click();
    await page.getByRole('status').getByText('3 assets', { exact: true }).waitFor();
    await page.goto(`${millrace.url}/library?color=blue&color=green`);
    await page.getByText('Nothing matches').waitFor();
  });

  test('a new version that cannot be fetched is counted, and can be retried', async () => {
    let file = await picture({ color: 'white' });
    const vendor = await startFileServer((_, response) =>
      response.writeHead(file ? 200 : 404).end(file),
    );
    const asset = await millrace.announce({ url: `${vendor.url}/1.jpg`, externalId: 'sku' });
    await millrace.when(asset, 'awaiting_approval');
    file = undefined;
    await millrace.announce({ url: `${vendor.url}/2.jpg`, externalId: 'sku' });
    await millrace.when(asset, ({ incoming }) => incoming?.status === 'failed');
    expect((await millrace.get('/queue')).failed).toBe(1);

    const page = await team.open('owner', `/assets/${asset.id}`);
    await page.getByText('The new version could not be fetched').waitFor();
    const { workflowUrl, incoming } = await millrace.get(`/assets/${asset.id}`);
    expect(workflowUrl).toContain(encodeURIComponent(incoming.workflowId));
    file = await picture({ color: 'black' });
    await button(page, 'Retry').click();
    await millrace.when(asset, ({ version }) => version === 2);
    await vendor.close();
  });

  test('an approver moves ticked assets, and acts on a whole search as a job', async () => {
    const [one, two] = await team.send('agency', ['x.jpg', 'y.jpg'], { batchId: 'pair' });
    await team.decide(one, 'approve');
    const page = await team.open('brand', '/library?batch=pair');
    const move = async (folder) => {
      await button(page, 'Move').click();
      await page.getByRole('combobox', { name: 'Folder' }).fill(folder);
      await submit(page, 'Move');
    };
    await page.getByLabel('Select x.jpg').check();
    await move('/picked');
    await page.getByText('Move · Done · 1 of 1 asset').waitFor();
    await button(page, /picked/).waitFor();
    expect((await millrace.get(`/assets/${one.id}`)).live.path).toBe('/picked/x.jpg');
    await page.getByLabel('Select x.jpg').check();
    await button(page, 'All').click();
    await page.getByText('2 selected').waitFor();
    await move('/both');
    await page.getByText('Move · Done · 2 of 2 assets').waitFor();
    await button(page, /both/).waitFor();

    const act = async (label, text, size) => {
      await button(page, 'Act on all').click();
      await page.getByLabel('Action').selectOption({ label });
      await page.getByText(`This reaches ${size}.`).waitFor();
      await page.getByRole('dialog').getByRole('textbox').fill(text);
      await screenshot(page, 'act-on-all');
      await submit(page, label);
    };
    await act('Approve', 'All good', '1 asset');
    await page.getByText('Approve · Done · 1 of 1 asset').waitFor();
    expect((await millrace.when(two, 'approved')).decisions).toMatchObject([
      { approver: 'brand', comment: 'All good' },
    ]);
    await act('Put on hold', 'Claim 7', '2 assets');
    await page.getByRole('list', { name: 'Assets' }).getByText('On hold').nth(1).waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await screenshot(page, 'jobs');
    await page.reload();
    await page.getByText('Hold · Done · 2 of 2 assets').waitFor();
    expect(await button(page, 'Hide this job').count()).toBe(1);

    await team.add('legal', { role: 'approver' });
    const legal = await team.open('legal', '/library?batch=pair');
    await button(legal, 'Act on all').click();
    await legal.getByLabel('Action').selectOption('lift');
    await submit(legal, 'Lift the hold');
    await legal.getByText('What is left as it is').click();
    await legal.getByText('/both/x.jpg: Only brand, or an admin, can lift this hold.').waitFor();
    await screenshot(legal, 'passed-over');
  });

  test('an import is undone after a dry run, and a held one shows its examples', async () => {
    writeFileSync(path.join(millrace.folder, 'oar.jpg'), await picture({ color: 'brown' }));
    const page = await team.open('owner', '/operations');
    const imports = page.getByRole('listitem').filter({ hasText: 'shop' });
    const titleNow = async () => (await millrace.get('/assets?feed=shop')).items[0].metadata.title;
    for (const [index, title] of ['Oar', 'NULL'].entries()) {
      writeFileSync(
        path.join(millrace.folder, 'shop.jsonl'),
        jsonLines([{ id: 'oar', url: 'oar.jpg', title }]),
      );
      await button(page, 'Run shop').click();
      await button(imports, 'Undo').nth(index).waitFor();
    }
    await button(imports.last(), 'Undo').click();
    await page.getByText('This would put back 0 of 1 asset').waitFor();
    expect(await button(page, 'Undo the import').count()).toBe(0);
    await screenshot(page, 'undo-left');
    await submit(page, 'Close');

    await button(imports.first(), 'Undo').click();
    await page.getByText('This would put back 1 of 1 asset').waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await screenshot(page, 'undo');
    expect(await titleNow()).toBe('NULL');
    await submit(page, 'Undo the import');
    await imports.first().getByText('Undo · Done · 1 of 1 asset').waitFor();
    expect(await titleNow()).toBe('Oar');

    // It takes over a hundred assets to hold an import, so the server's answer is altered instead.
    const listed = await millrace.get('/imports');
    const changes = [{ field: 'title', from: 'Oar', to: 'NULL' }];
    Object.assign(listed.items[1], {
      state: 'held',
      finishedAt: null,
      holdReasons: ['It would change too much.'],
      examples: [{ change: 'updated', key: 'oar', path: '/shop/oar.jpg', changes }],
    });
    await page.route('**/api/imports', (route) => route.fulfill({ json: listed }));
    await page.getByRole('row', { name: /oar\.jpg.*Title: Oar → NULL/ }).scrollIntoViewIfNeeded();
    expect(await barriersOn(page)).toEqual([]);
    await screenshot(page, 'held-import');
    await page.getByText('It would change too much.').waitFor();
    listed.items[1].state = 'running';
    await page.getByText('It would change too much.').waitFor({ state: 'detached' });
    Object.assign(listed.items[1], { state: 'done', dryRun: true });
    await page.getByRole('row', { name: /oar\.jpg.*Title: Oar → NULL/ }).waitFor();
    await page.unrouteAll();
  });

  test("two admins' changes to a person both stand, and removing oneself is warned of", async () => {
    const page = await team.open('owner', '/admin');
    await button(page, 'Edit agency').click();
    await millrace.request('PATCH', '/api/users/agency', { json: { groups: ['press'] } });
    await page.getByLabel('Only these folders').fill('/archive, /new');
    await submit(page, 'Save');
    expect((await millrace.get('/users')).items[0]).toMatchObject({
      groups: ['press'],
      folders: ['/archive', '/new'],
    });

    await button(page, 'Add a person').click();
    await page.getByLabel(/^Name/).fill("o'neil@example.com");
    await page.getByLabel(/^Password/).fill('short');
    await button(page, 'Save').click();
    expect(await page.getByRole('alert').textContent()).not.toMatch(/body|\/|>=/);
    await page.getByLabel(/^Password/).fill('long enough to keep');
    await submit(page, 'Save');

    await button(page, 'New token').click();
    await page.getByLabel('Label').fill('Shop');
    await button(page, 'Create token').dblclick({ delay: 110 });
    await submit(page, 'Close');
    await page.getByRole('row', { name: /Shop.*Never/ }).waitFor();
    await screenshot(page, 'people');
    await button(page, 'Remove owner').click();
    await page.getByText('Remove your own account?').waitFor();
  });

  test('a person changes their own password', async () => {
    const page = await team.open('agency', '/library');
    await button(page, 'Change your password').click();
    await page.getByLabel('Current password').fill('the first password');
    await page.getByLabel('New password').fill('the second password');
    await button(page, 'Change password').click();
    await page.getByLabel('Name').fill('agency');
    await page.getByLabel('Password').fill('the second password');
    await button(page, 'Sign in').click();
    await page.getByRole('navigation', { name: 'Main' }).waitFor();
  });

  test('Operations says what the health check finds', async () => {
    await millrace.post('/queue/pause');
    // Any check can be critical for a moment, because it got no answer in time.
    const { detail } = await millrace.until('the warning', async () => {
      const { checks } = (await millrace.request('GET', '/health')).body;
      return checks.find(({ name, status }) => name === 'workers' && status === 'warn');
    });
    const page = await team.open('owner', '/operations');
    await page.getByText(detail).first().waitFor();
    await page.setViewportSize({ width: 375, height: 700 });
    await screenshot(page, 'operations-phone');
  });
});
