import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { barriersOn, Browser, describeInBrowser } from '../support/browser.ts';
import { Instance } from '../support/instance.ts';
import { picture } from '../support/pictures.ts';
import { button, screenshot, submit, Team } from '../support/team.ts';
import { zipOf } from '../support/zips.ts';

const millrace = new Instance();
const browser = new Browser();
const team = new Team(millrace, browser);
const labelsOf = ({ tags }) => tags.map(({ label }) => label).sort();

describeInBrowser('no edit or decision is lost, in Chromium', () => {
  beforeAll(async () => {
    const uploadForm = [{ name: 'expiresAt', label: 'Expires on', type: 'date' }];
    await millrace.start({ config: { hub: { uploadForm } } });
    for (const name of ['agency', 'studio']) await team.add(name, { role: 'contributor' });
    for (const name of ['brand', 'legal']) await team.add(name, { role: 'approver' });
  });
  afterEach(async () => {
    expect(browser.faults.splice(0)).toEqual([]);
    for (const page of Object.values(team.pages)) await page.goto(`${millrace.url}/shares`);
    for (const { id } of (await millrace.get('/assets')).items)
      await millrace.request('DELETE', `/api/assets/${id}`);
  });

  test("two people's tags both stand, and the second to edit a list is told", async () => {
    const [asset] = await team.send('agency', ['both.jpg'], { metadata: { keywords: ['sea'] } });
    const pages = [
      await team.open('brand', `/assets/${asset.id}`),
      await team.open('legal', `/assets/${asset.id}`),
    ];
    for (const page of pages) await page.getByLabel('Add a tag').waitFor();
    for (const [index, page] of pages.entries()) {
      await page.getByLabel('Add a tag').fill(`tag ${index}`);
      await page.keyboard.press('Enter');
      await button(page, `Remove the tag tag ${index}`).waitFor();
    }
    expect(labelsOf(await millrace.when(asset, 'awaiting_approval'))).toEqual(['tag 0', 'tag 1']);

    for (const page of pages) await button(page, 'Edit keywords').click();
    await pages[0].getByLabel('Value').fill('sea\nsand');
    await pages[1].getByLabel('Value').fill('sea\nsun');
    await submit(pages[0], 'Save');
    await Promise.all([
      pages[1].waitForResponse((response) => response.request().method() === 'PATCH'),
      button(pages[1], 'Save').click(),
    ]);
    await pages[1].getByText('This field is now “sea, sand”').waitFor();
    await screenshot(pages[1], 'conflict');
    expect((await millrace.get(`/assets/${asset.id}`)).metadata.keywords).toEqual(['sea', 'sand']);
    await button(pages[1], 'Go on from there').click();
    await pages[1].getByLabel('Value').fill('sea\nsand\nsun');
    await submit(pages[1], 'Save');
    await millrace.when(asset, ({ metadata }) => metadata.keywords.length === 3);
  });

  test('fields are known by their labels, are checked, and can be brought back', async () => {
    const [asset] = await team.send('agency', ['fields.jpg'], { metadata: { credit: 'Studio' } });
    const page = await team.open('agency', `/assets/${asset.id}`);
    const add = async (field, value) => {
      await page.getByRole('combobox', { name: 'Field' }).fill(field);
      await page.getByLabel('Value').fill(value);
    };
    await button(page, 'Add a field').click();
    await add('Rating', 'banana');
    await button(page, 'Save').click();
    await page.getByText('Rating: expected a number from 0 to 5').waitFor();
    await add('expiresAt', '2020-01-01');
    await page.getByText('That date has passed').waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await add('Title', 'Harbour');
    await submit(page, 'Save');
    await page.getByRole('heading', { name: 'Harbour' }).waitFor();
    expect(await page.locator('.fields dt').first().textContent()).toBe('Title');

    await button(page, 'Edit credit').click();
    await page.getByLabel('Value').fill('Agency');
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
    await millrace.when(asset, ({ metadata }) => metadata.credit === 'Agency');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await button(page, 'Edit credit').click();
    await submit(page, 'Remove');
    await button(page, 'Bring back credit').click();
    await millrace.when(asset, ({ metadata }) => metadata.credit === 'Studio');
    expect(await page.getByText('2 attempts').count()).toBe(0);

    await button(page, 'Focal point').click();
    await page.getByAltText('The whole picture').click({ position: { x: 2, y: 2 } });
    await screenshot(page, 'focal-point');
    await submit(page, 'Save');
    await millrace.when(asset, ({ metadata }) => /^0\.0\d, 0\.0\d$/.test(metadata.focalPoint));
    await screenshot(page, 'asset');
  });

  test('a double click decides once, and what was typed is kept', async () => {
    const assets = await team.send('agency', ['1.jpg', '2.jpg', '3.jpg']);
    const page = await team.open('brand', '/review');
    const shown = page.locator('.panel h2').first();
    const current = async () => {
      const name = await shown.textContent();
      return assets.find((asset) => asset.name === name);
    };
    const first = await current();
    await page.getByLabel('Comment', { exact: true }).fill('Lovely light');
    for (const key of ['Escape', 'ArrowRight', 'ArrowLeft']) await page.keyboard.press(key);
    await page.getByLabel('Add a tag').fill('harbour');
    await button(page, 'Approve').dblclick({ delay: 110 });
    const approved = await millrace.when(first, 'approved');
    expect([labelsOf(approved), approved.decisions[0].comment]).toEqual([
      ['harbour'],
      'Lovely light',
    ]);

    await page.getByText('1 of 2').waitFor();
    const second = await current();
    await button(page, 'Reject').dblclick({ delay: 110 });
    await millrace.when(second, 'rejected');
    await page.getByText('1 of 1').waitFor();
    expect((await millrace.get(`/assets/${(await current()).id}`)).decisions).toEqual([]);
  });

  test("the queue passes over one's own and deleted assets, and a batch is whole", async () => {
    await team.send('brand', ['own.jpg']);
    const [doomed] = await team.send('agency', ['doomed.jpg']);
    await team.send('agency', ['early.jpg'], { batchId: 'shoot' });
    const page = await team.open('brand', '/review');
    await page.getByText('1 of 2').waitFor();
    await millrace.request('DELETE', `/api/assets/${doomed.id}`);
    await page.getByRole('heading', { name: 'early.jpg' }).waitFor();
    const late = await team.send('agency', ['late-1.jpg', 'late-2.jpg'], { batchId: 'shoot' });
    await page.getByRole('link', { name: 'Review 3' }).waitFor();
    await page.getByLabel('Add a tag').fill('last minute');
    await button(page, 'Whole batch, 3 assets').click();
    await page.getByRole('dialog').getByLabel('Comment').fill('All good');
    await submit(page, 'Approve 3');
    expect((await millrace.when(late[1], 'approved')).decisions[0].comment).toBe('All good');
    await page.getByText('You are all caught up').waitFor();
  });

  test('the whole batch is one job, which leaves a version that arrived after it was shown', async () => {
    const names = ['seen-1.jpg', 'seen-2.jpg', 'unseen.jpg'];
    const assets = await team.send('agency', names, { batchId: 'job' });
    const page = await team.open('brand', '/review');
    await button(page, 'Whole batch, 3 assets').click();
    await button(page, 'Approve 3').waitFor();
    const newer = { 'unseen.jpg': await picture({ color: 'blue' }) };
    await millrace.send(newer, {}, {}, `/api/assets/${assets[2].id}/versions`);
    // A batch that outlasts its request is followed to its end.
    await page.route('**/api/jobs', async (route) => {
      const job = await (await route.fetch()).json();
      await route.fulfill({ json: { ...job, state: 'running', changed: 0, passedOverAssets: [] } });
    });
    await button(page, 'Approve 3').click();
    await page.getByText('You approved 2 assets.').waitFor();
    await page.getByText(/unseen\.jpg: .*the newest is 2/).waitFor();
    await page.unrouteAll();
    expect((await millrace.get('/jobs')).items[0]).toMatchObject({ changed: 2, passedOver: 1 });
    expect((await millrace.get(`/assets/${assets[2].id}`)).decisions).toEqual([]);
  });

  test("an upload replaces only the sender's own asset, and its list follows the verdict", async () => {
    await team.decide((await team.send('studio', ['DSC_1.jpg']))[0], 'approve');
    const buffer = await picture({ color: 'green' });
    const page = await team.open('agency', '/upload');
    const upload = async (expiry) => {
      await page
        .locator('input[type=file]')
        .first()
        .setInputFiles({ name: 'DSC_1.jpg', mimeType: 'image/jpeg', buffer });
      if (expiry) await page.getByLabel('Expires on').fill(expiry);
      await button(page, 'Upload 1 file').dblclick();
      await page.getByRole('dialog').waitFor();
    };
    await upload();
    expect(await page.getByLabel('From someone else').isChecked()).toBe(false);
    await submit(page, 'Continue');
    await page.getByText('In review').waitFor();
    const { items } = await millrace.get('/assets');
    expect(items.map(({ uploadedBy, version }) => [uploadedBy, version])).toEqual([
      ['agency', 1],
      ['studio', 1],
    ]);

    await team.decide(items[0], 'reject');
    await page.getByText('Rejected', { exact: true }).waitFor();
    await page.reload();
    await page.getByText('Rejected', { exact: true }).waitFor();
    await upload();
    expect(await page.getByLabel('From agency').isChecked()).toBe(true);
    await screenshot(page, 'namesakes');
    await submit(page, 'Continue');
    await page.getByText('already has this very file').waitFor();
    await screenshot(page, 'upload');
    await button(page, 'Send back to review').first().click();
    await submit(page, 'Send back to review');
    await millrace.when(items[0], 'awaiting_approval');

    await team.decide(items[0], 'approve');
    await page.reload();
    await upload('2099-01-01');
    await submit(page, 'Continue');
    await page.getByText('only what you sent with it is new').waitFor();
    await screenshot(page, 'same-file');
    expect(await page.getByText('nothing has changed').count()).toBe(0);
  });

  test('one ZIP is unpacked into the batch, while another stays whole', async () => {
    const zips = {
      'shoot.zip': [
        ['Shoot/Gru\u0308n.jpg', await picture({ color: 'green' })],
        [Buffer.from('Shoot\\Troms\x9b.jpg', 'latin1'), await picture({ color: 'blue' })],
        ['__MACOSX/Shoot/._a.jpg', 'litter'],
      ],
      'fonts.zip': { 'a.txt': 'a' },
      'damaged.zip': [['a.txt', 'a', { crc: 1 }]],
    };
    const page = await team.open('agency', '/upload');
    await page.getByLabel('Choose files').setInputFiles(
      Object.entries(zips).map(([name, files]) => ({
        name,
        mimeType: 'application/zip',
        buffer: zipOf(files),
      })),
    );
    await button(page, 'Unpack damaged.zip').click();
    await page.getByText('damaged.zip is cut short, damaged').waitFor();
    await screenshot(page, 'unpack');
    expect(await barriersOn(page)).toEqual([]);
    await button(page, 'Leave out damaged.zip').click();
    await button(page, 'Unpack shoot.zip').click();
    await button(page, 'Upload 3 files').click();
    const items = await millrace.until('the uploads', async () => {
      const { items } = await millrace.get('/assets');
      return items.length === 3 && items;
    });
    expect(items.map(({ name }) => name).sort()).toEqual(['Grün.jpg', 'Tromsø.jpg', 'fonts.zip']);
    expect(new Set(items.map(({ batchId }) => batchId)).size).toBe(1);
  });

  test("a contributor sees their edit of a colleague's asset, which stays approved if it is rejected", async () => {
    const [asset] = await team.send('studio', ['theirs.jpg'], { metadata: { title: 'Old' } });
    await team.decide(asset, 'approve');
    const page = await team.open('agency', `/assets/${asset.id}`);
    await button(page, 'Edit title').click();
    await page.getByLabel('Value').fill('New');
    await submit(page, 'Save');
    await page.getByText('Your edit went to review').waitFor();
    await page.getByText('Title: New').waitFor();
    await screenshot(page, 'proposed');
    await millrace.when(asset, 'awaiting_approval');
    const desk = await team.open('brand', '/review');
    await desk.getByText('Changed by agency').waitFor();
    await desk.getByLabel('Comment', { exact: true }).fill('Too vague');
    await button(desk, 'Reject').click();
    await page.getByText('Your edit was rejected: “Too vague”').waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await screenshot(page, 'rejected-edit');

    await button(page, 'Correct title').click();
    expect(await page.getByLabel('Value').inputValue()).toBe('New');
    await page.getByLabel('Value').fill('New harbour');
    await submit(page, 'Save');
    await desk.getByText('New: New harbour').waitFor();
    await screenshot(desk, 'corrected-edit');
    await button(desk, 'Reject').click();
    await button(page, 'Send back to review').click();
    await submit(page, 'Send back to review');
    await millrace.when(asset, 'awaiting_approval');
    await team.decide(asset, 'reject');

    const [later] = await team.send('studio', ['later.jpg'], {
      metadata: { embargoUntil: '2099-01-01' },
    });
    await team.decide(later, 'approve');
    const library = await team.open('brand', '/library?status=approved');
    for (const badge of ['Approved, change rejected', 'Embargoed'])
      await library.getByText(badge).waitFor();
    await screenshot(library, 'badges');
  });

  test('a saved edit says whether viewers have it', async () => {
    const [asset] = await team.send('studio', ['saved.jpg']);
    await team.decide(asset, 'approve');
    const addTag = async (name, tag, outcome) => {
      const page = await team.open(name, `/assets/${asset.id}`);
      await page.getByLabel('Add a tag').fill(tag);
      await page.keyboard.press('Enter');
      await page.getByText(outcome).waitFor();
      await screenshot(page, `saved-${tag}`);
    };
    await addTag('brand', 'first', 'Saved. Viewers have the change.');
    await addTag('studio', 'second', 'Viewers do not have the change until it is approved.');
    await addTag('studio', 'third', 'It waits with the pending change');
    await addTag('brand', 'fourth', 'Saved. Viewers have the change.');
    const { items } = await millrace.get('/assets?live=true');
    expect(labelsOf(items[0])).toEqual(expect.arrayContaining(['first', 'fourth']));
  });
});
