import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { findFreePort } from '../../src/platform/ports.ts';
import { Browser, describeInBrowser } from '../support/browser.ts';
import { Library } from '../support/library.ts';
import { picture } from '../support/pictures.ts';
import { inspect, screenshot } from '../support/team.ts';

const browser = new Browser();
const library = new Library();
const TOO_SMALL = '100 pixels wide or more is required, and this is 64.';

describeInBrowser('review by exception, in Chromium', () => {
  const pages = {};
  const file = path.join(library.folder, 'feed.jsonl');
  let url;
  const open = (name, query) => pages[name].goto(`${url}/review?${query}`).then(() => pages[name]);
  const find = async (query) =>
    (await library.get(`/assets?limit=200&sort=createdAt&${query}`)).items;
  const see = (page, text) => page.getByText(text).first().waitFor();
  const tiles = (page) => page.getByRole('checkbox');

  async function press(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
  }

  beforeAll(async () => {
    const port = await findFreePort();
    url = `http://127.0.0.1:${port}`;
    await library.open(
      {
        feeds: { vendor: { sources: [file], files: library.folder, approval: 'auto' } },
        checks: { large: { require: { metadata: { width: '>=100' } } } },
        spotChecks: { share: 1, maxErrorRate: 0.2 },
      },
      { MILLRACE_PORT: String(port) },
    );
    await library.app.listen({ port, host: '127.0.0.1' });
    const records = [];
    for (let at = 0; at < 65; at++) {
      const color = `hsl(${at * 5}, 60%, 50%)`;
      const bytes = await picture({ width: at < 62 ? 64 : 100, color });
      writeFileSync(path.join(library.folder, `${at}.jpg`), bytes);
      records.push({ id: `p${at}`, url: `${at}.jpg`, title: `Product ${at}` });
    }
    await library.import('vendor', file, records);
    await library.upload('admin', 'manual.jpg', picture({ width: 120 }));
    for (const name of ['anna', 'ben']) await library.addUser(name, 'approver');
    for (const name of ['anna', 'ben', undefined]) {
      const page = await browser.open(
        (await library.post('admin', '/sign-in-links', { name })).body.url,
      );
      await page.getByRole('navigation', { name: 'Main' }).waitFor();
      pages[name ?? 'admin'] = page;
    }
  }, 240_000);
  afterEach(() => expect(browser.faults.splice(0)).toEqual([]));

  test('two approvers settle one sheet, and no key reaches the next', async () => {
    const waiting = await find('failedCheck=large');
    const [anna, ben] = [
      await open('anna', 'view=exceptions'),
      await open('ben', 'view=exceptions'),
    ];
    for (const page of [anna, ben]) await see(page, TOO_SMALL);
    await anna.getByRole('link', { name: 'Other reasons 1' }).waitFor();
    expect(await tiles(anna).count()).toBe(60);

    await press(anna, 'Space', 'ArrowRight', 'x', 'e');
    await see(anna.getByRole('dialog'), TOO_SMALL);
    await screenshot(anna, 'enlarged');
    await press(anna, 'Escape');
    await anna.getByRole('dialog').waitFor({ state: 'detached' });
    await inspect(anna, 'exceptions');
    await press(anna, 'r', 'r');
    await see(anna, 'Rejected by you: 2');
    await see(ben, 'Rejected by anna: 2');
    await press(ben, 'ArrowRight', 'ArrowRight', 'Space', 'c');
    await ben.keyboard.type('Wrong product');
    await press(ben, 'Enter', 'r');
    await see(ben, 'Rejected by you: 1');
    expect((await find('status=rejected')).map(({ proposal }) => proposal.reason)).toEqual([
      TOO_SMALL,
      TOO_SMALL,
      'Wrong product',
    ]);

    await library.post('admin', `/assets/${waiting[5].id}/hold`, { reason: 'A claim' });
    await library.upload('admin', 'new.jpg', picture({ width: 65 }), { of: waiting[3] });
    await Promise.all([anna, ben].map((page) => press(page, 'Shift+A', 'Shift+A')));
    for (const page of [anna, ben]) await see(page, 'Changed since it was shown: 1');
    for (const page of [anna, ben]) await see(page, /^1 asset left/);
    await press(anna, 'Shift+A');
    await screenshot(anna, 'exceptions-settled');
    const approved = await find('approvedBy=person');
    expect(approved.every(({ decisions }) => decisions.length === 1)).toBe(true);
    const left = await find('failedCheck=large&status=awaiting_approval');
    expect(left.map(({ id }) => id)).toEqual([3, 60, 61].map((at) => waiting[at].id));
    expect(await library.view(waiting[5])).toMatchObject({ availability: 'held', decisions: [] });
    expect(approved.length).toBe(55);
    await see(anna, 'On hold');

    await press(anna, 'n');
    await see(anna, waiting[61].metadata.title);
    expect(await tiles(anna).count()).toBe(2);
  });

  test('spot checks show what is live, and wrong ones stop the feed', async () => {
    const drawn = (await library.get('/assets?spotCheck=true')).items;
    await library.addUser('carl', 'contributor');
    await library.edit('carl', drawn[0], { title: 'Not approved' });
    await library.settle();
    const [anna, ben] = [
      await open('anna', 'view=spot-checks'),
      await open('ben', 'view=spot-checks&source=vendor'),
    ];
    const showing = async (page, { metadata }) => {
      await page.getByRole('heading', { name: metadata.title }).waitFor();
      await page.getByRole('button', { name: 'Right', disabled: false }).waitFor();
    };
    for (const page of [anna, ben]) await showing(page, drawn[0]);
    await see(anna, 'A newer change is not shown.');
    await inspect(anna, 'spot-check');
    await press(anna, 'a');
    await see(anna, 'You found');
    await press(ben, 'a');
    await see(ben, 'your verdict was not counted');

    for (const asset of drawn.slice(1)) {
      await showing(anna, asset);
      await press(anna, 'w');
      await anna.keyboard.type('Another product');
      await press(anna, 'Enter');
    }
    await see(anna, 'No spot checks wait');
    expect(await library.get('/spot-checks/vendor')).toMatchObject({
      checked: 3,
      wrong: 2,
      isStopped: true,
    });
    await anna.goto(`${url}/assets/${drawn[1].id}`);
    await see(anna, 'The automatic approval was wrong. Another product');
    await anna.getByRole('region', { name: 'Quality' }).waitFor();
  });

  test("a feed's page says that it is stopped, and an admin resumes it", async () => {
    const anna = await open('anna', 'view=sources');
    await anna.getByRole('link', { name: 'vendor' }).click();
    await see(anna, 'An admin can resume it');
    await see(anna, 'Wrong in 2 of 3 spot checks.');
    expect(await anna.getByRole('button', { name: /Resume|Undo/ }).count()).toBe(0);

    const admin = await open('admin', 'view=sources&source=vendor');
    await admin.getByRole('button', { name: 'Undo' }).waitFor();
    await inspect(admin, 'source');
    await admin.getByRole('button', { name: 'Resume' }).click();
    await admin.getByRole('dialog').getByRole('button', { name: 'Resume' }).click();
    await see(admin, '16 more checks would tell whether it is under 20%.');
  });

  test('the library narrows by failed check', async () => {
    const { anna } = pages;
    await anna.goto(`${url}/library`);
    await anna
      .getByRole('group', { name: 'Failed check' })
      .getByRole('button', { name: 'Large' })
      .click();
    await see(anna, 'Failed check: large');
    expect(anna.url()).toContain('failedCheck=large');
  });
});
