import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { barriersOn, Browser, describeInBrowser } from '../support/browser.ts';
import { Instance } from '../support/instance.ts';
import { picture, scene } from '../support/pictures.ts';
import { button, screenshot, submit } from '../support/team.ts';

const millrace = new Instance();
const browser = new Browser();

describeInBrowser('stages, holds and withdrawals, in Chromium', () => {
  const pages = {};
  let asset, agency;
  const open = (name, route) => pages[name].goto(millrace.url + route).then(() => pages[name]);
  const press = (page, name) => page.getByRole('button', { name }).click();

  async function act(page, label, comment) {
    await press(page, label);
    await page.getByRole('dialog').getByRole('textbox').fill(comment);
    await press(page.getByRole('dialog'), label);
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  }

  beforeAll(async () => {
    const stages = ['legal', 'brand'].map((name) => ({ name, group: name }));
    await millrace.start({
      config: {
        approval: [
          { when: { word: 'team' }, stages },
          { when: { word: 'pair' }, approvers: 2 },
        ],
      },
    });
    agency = {
      authorization: `Bearer ${await millrace.addUser('agency', { role: 'contributor' })}`,
    };
    await millrace.addUser('legal', { role: 'approver', groups: ['legal'] });
    await millrace.addUser('brand', { role: 'approver' });
    for (const name of ['agency', 'legal', 'brand', undefined])
      pages[name ?? 'admin'] = await browser.open(
        (await millrace.post('/sign-in-links', { name })).body.url,
      );
    for (const page of Object.values(pages))
      await page.getByRole('navigation', { name: 'Main' }).waitFor();
    const { body } = await millrace.send(
      { 'team.jpg': await scene().jpeg().toBuffer() },
      { metadata: { title: 'Old' } },
      agency,
    );
    asset = await millrace.when(body.assets[0], 'awaiting_approval');
  });
  afterEach(() => expect(browser.faults.splice(0)).toEqual([]));

  test('an admin puts someone in a group', async () => {
    const page = await open('admin', '/admin');
    await press(page, 'Edit brand');
    await page.getByLabel(/^Groups/).fill('Brand');
    await press(page, 'Save');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect((await millrace.get('/users')).items).toContainEqual(
      expect.objectContaining({ name: 'brand', groups: ['brand'] }),
    );
  });

  test('a rejected asset is sent back, and each stage waits for its own people', async () => {
    const [legal, brand] = [await open('legal', '/review'), await open('brand', '/review')];
    await brand.getByText('You are all caught up').waitFor();
    await legal.getByLabel('Comment', { exact: true }).fill('Add the copyright line');
    await press(legal, 'Reject');
    await millrace.when(asset, 'rejected');
    const sender = await open('agency', `/assets/${asset.id}`);
    await act(sender, 'Send back to review', 'It is there now');
    expect(await sender.getByText('Open in Temporal').count()).toBe(0);

    await legal.getByText('agency sent it back: “It is there now”').waitFor();
    await legal.getByText('legal rejected it: “Add the copyright line”').waitFor();
    await legal.getByText('0 of 1 from legal · waits for you').waitFor();
    expect(await barriersOn(legal)).toEqual([]);
    await press(legal, 'Approve');
    await brand.getByText('0 of 1 from brand · waits for you').waitFor();
    await press(brand, 'Approve');
    await millrace.when(asset, 'approved');
  });

  test('an edit at the second stage says what it voids, and no approval is claimed', async () => {
    const { legal, brand } = pages;
    const warning = 'An edit voids the approval by legal, and the review begins again.';
    const { body } = await millrace.send(
      { 'team two.jpg': await picture({ color: 'green' }) },
      {},
      agency,
    );
    const [second] = body.assets;
    await button(legal, 'Approve').click();
    await legal.getByText('You approved team two.jpg. More approvals are needed.').waitFor();
    await brand.getByText(warning).waitFor();
    await button(brand, 'Add a field').click();
    await brand.getByRole('dialog').getByText(warning).waitFor();
    await submit(brand, 'Close');

    await brand.getByLabel('Add a tag').fill('outdoors');
    await button(brand, 'Approve').click();
    await brand.getByRole('dialog').getByText(warning).waitFor();
    await screenshot(brand, 'voids');
    expect(await millrace.get(`/assets/${second.id}`)).toMatchObject({ stage: 'brand', tags: [] });
    await submit(brand, 'Save');
    await brand.getByText('Saved, which voided the approval by legal.').waitFor();
    await screenshot(brand, 'voided');
    expect(await button(brand, 'Approve').isDisabled()).toBe(true);
    expect(await millrace.when(second, 'awaiting_approval')).toMatchObject({
      stage: 'legal',
      decisions: [],
    });

    await button(legal, 'Approve').click();
    await button(brand, 'Approve').click();
    await millrace.when(second, 'approved');
  });

  test('with two approvers, a signal has a proof, and a fresh approval is not voided unawares', async () => {
    const { body } = await millrace.send(
      { 'pair.jpg': await picture({ color: 'yellow' }) },
      {},
      agency,
    );
    const pair = await millrace.when(body.assets[0], 'awaiting_approval');
    const legal = await open('legal', `/assets/${pair.id}`);
    await press(legal, 'Decide in Temporal');
    await screenshot(legal, 'proof-form');
    await press(legal, 'Get the signal');
    const signal = JSON.parse(await legal.getByLabel('Signal', { exact: true }).inputValue());
    expect(await barriersOn(legal)).toEqual([]);
    await screenshot(legal, 'proof');

    const sender = await open('agency', `/assets/${pair.id}`);
    await sender.getByLabel('Add a tag').fill('late');
    // The page's requests are held until the key is pressed, so it cannot learn of the approval by itself.
    let release;
    const released = new Promise((resolve) => (release = resolve));
    await sender.route(`**/api/assets/${pair.id}`, (route) =>
      released.then(() => route.continue()),
    );
    await millrace.workflowOf(pair).signal('decide', signal);
    await millrace.when(pair, ({ decisions }) => decisions.length === 1);
    await sender.keyboard.press('Enter');
    release();
    await sender
      .getByText('Nothing was saved, because it would void the approval by legal')
      .waitFor();
    await millrace.post(`/assets/${pair.id}/decision`, { decision: 'approve' });
    expect((await millrace.when(pair, 'approved')).tags).toEqual([]);
    await open('legal', '/review');
  });

  test('a new version is shown beside the live one, with what changed', async () => {
    const file = { 'team.jpg': await scene({ color: 'blue' }).jpeg().toBuffer() };
    await millrace.send(
      file,
      { metadata: { title: 'New' } },
      agency,
      `/api/assets/${asset.id}/versions`,
    );
    await pages.legal.getByText('Live: version 1').waitFor();
    for (const value of ['Live: Old', 'New: New']) await pages.legal.getByText(value).waitFor();
    expect(await barriersOn(pages.legal)).toEqual([]);
  });

  test('a hold is offered for near-duplicates, and only its group can lift it', async () => {
    const smaller = await millrace.when(
      await millrace.upload('small.jpg', scene({ width: 450 }).jpeg().toBuffer()),
      'awaiting_approval',
    );
    const legal = await open('legal', `/assets/${asset.id}`);
    await act(legal, 'Put on hold', 'Claim 12');
    await legal.getByRole('button', { name: 'Hold too: small.jpg' }).waitFor();
    expect(await barriersOn(legal)).toEqual([]);
    await press(legal, 'Hold too: small.jpg');
    await millrace.when(smaller, 'held');

    const brand = await open('brand', `/assets/${asset.id}`);
    await brand.getByText('Put on hold by legal: “Claim 12”').waitFor();
    expect(await brand.getByRole('button', { name: 'Lift the hold' }).count()).toBe(0);
    await act(legal, 'Lift the hold', 'Settled');
    await millrace.when(asset, 'awaiting_approval');
  });

  test('the whole batch passes over a withdrawn asset, and says so', async () => {
    const { body } = await millrace.send({
      'one.jpg': await picture({ color: 'red' }),
      'two.jpg': await picture({ color: 'blue' }),
    });
    const [one, two] = await Promise.all(
      body.assets.map((each) => millrace.when(each, 'awaiting_approval')),
    );
    await millrace.post(`/assets/${one.id}/decision`, { decision: 'approve' });
    await act(await open('legal', `/assets/${one.id}`), 'Withdraw', 'No release');
    await millrace.when(one, 'awaiting_approval');

    const brand = await open('brand', '/review');
    await brand.getByText('Withdrawn by legal: “No release”').waitFor();
    await press(brand, /Whole batch/);
    await brand.getByText('This passes over 1 withdrawn asset: one.jpg').waitFor();
    await press(brand, 'Approve 1');
    await millrace.when(two, 'approved');
    expect((await millrace.get(`/assets/${one.id}`)).status).toBe('awaiting_approval');
  });
});
