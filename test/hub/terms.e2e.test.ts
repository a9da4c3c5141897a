import { appendFileSync } from 'node:fs';
import { afterEach, beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { Browser, describeInBrowser } from '../support/browser.ts';
import { colourTagging } from '../support/colour-tagging.ts';
import { Instance } from '../support/instance.ts';
import { inspect, screenshot } from '../support/team.ts';

const millrace = new Instance();
const browser = new Browser();
const TERM = 'Logos > K/7, 100%Beef';

/** The stand-in model sees colours by region, so a square in one corner serves as a logo. */
function pictureOf(hasLogo, index) {
  const [x, fill] = hasLogo ? [0, '#0c0'] : [32, '#c0c'];
  const svg = `<svg width="64" height="64"><rect width="64" height="64" fill="#333"/><rect x="${x}" width="${28 + index}" height="30" fill="${fill}"/></svg>`;
  return sharp(Buffer.from(svg)).png().toBuffer();
}

describeInBrowser('teaching a term, in Chromium', () => {
  let anna, ben;
  const tiles = (page, list = 'Pictures to judge') =>
    page.getByRole('list', { name: list, exact: true }).getByRole('listitem');
  const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
  const counts = (page, examples, counter) =>
    page.getByText(new RegExp(`· ${examples} examples? · ${counter} counter`)).waitFor();
  const layoutOf = (page) =>
    tiles(page).evaluateAll((all) => all.map((it) => [it.ariaLabel, it.offsetLeft, it.offsetTop]));

  beforeAll(async () => {
    const config = { ...colourTagging(), approval: [{ auto: true }] };
    const many = Array.from({ length: 5600 }, (_, at) => `Stock > Aisle ${at % 40} > Item ${at}`);
    appendFileSync(config.taxonomy, [TERM, ...many].join('\n'));
    await millrace.start({ config });
    const files = {};
    for (const [index, name] of ['launch', 'shop', 'van', 'cap', 'mug', 'flag'].entries())
      files[`${name}.png`] = await pictureOf(true, index);
    for (const index of [1, 2]) files[`plain ${index}.png`] = await pictureOf(false, index);
    for (const asset of (await millrace.send(files)).body.assets)
      await millrace.when(asset, 'approved');
    [anna, ben] = await Promise.all(
      ['anna', 'ben'].map(async (name) => {
        await millrace.addUser(name, { role: 'approver' });
        return browser.open((await millrace.post('/sign-in-links', { name })).body.url);
      }),
    );
  }, 300_000);
  afterEach(() => expect(browser.faults.splice(0)).toEqual([]));

  test('an approver finds a term among thousands, and its first example by a search', async () => {
    await anna.getByRole('link', { name: 'Terms' }).click();
    await press(anna, 'Terms under Stock');
    await anna.getByRole('link', { name: 'Aisle 39' }).waitFor();
    await inspect(anna, 'terms');
    await anna.getByLabel('Find a term').fill('k/7');
    await anna.getByRole('link', { name: 'K/7' }).click();
    await anna.getByText('guesses from the name alone').waitFor();
    await anna.getByText('Too few to tell').waitFor();
    await inspect(anna, 'term-untaught');

    await anna.getByLabel('Search the library for examples').fill('launch');
    await anna.keyboard.press('Enter');
    await anna.getByText('that your search finds').waitFor();
    await press(tiles(anna), 'Yes');
    await anna.getByText('These look most like the examples').waitFor();
    await counts(anna, 1, 0);
    await anna.locator('.judged[aria-busy=false]').waitFor();
  });

  test('a held key judges one picture, and no tile moves while two people teach', async () => {
    await ben.goto(anna.url());
    await tiles(ben).nth(6).waitFor();
    const before = await layoutOf(anna);
    for (let count = 0; count < 5; count++) await anna.keyboard.down('y');
    await anna.keyboard.up('y');
    await counts(anna, 2, 0);
    await press(tiles(ben).last(), 'No');
    await counts(anna, 2, 1);
    await anna.keyboard.press('n');
    await counts(anna, 2, 2);
    await anna.keyboard.press('u');
    await counts(anna, 2, 1);
    expect(await layoutOf(anna)).toEqual(before);
  });

  test('a mark that is not saved says so, and stays', async () => {
    await anna.route('**/examples/*', (route) => route.abort(), { times: 1 });
    for (const key of 'yyy') await anna.keyboard.press(key);
    await counts(anna, 4, 1);
    await tiles(anna).nth(1).getByText('Not saved').waitFor();
    await inspect(anna, 'term-unsaved');
    await press(anna, 'Try again');
    await counts(anna, 5, 1);
  });

  test('a judged grid gives way to the next, and undo brings it back', async () => {
    for (const key of ['ArrowRight', 'n', 'n']) await anna.keyboard.press(key);
    await counts(anna, 5, 2);
    await press(tiles(anna).nth(4), 'Yes');
    await anna.getByText('There is nothing to suggest').waitFor();
    await anna.keyboard.press('u');
    await counts(anna, 5, 2);
    expect(await tiles(anna).count()).toBe(7);

    await counts(ben, 5, 2);
    await press(ben, 'Take back plain 1.png');
    await counts(ben, 5, 1);
  });

  test('an approver gives the term to existing assets, whose tags say where it came from', async () => {
    const unmarked = await tiles(anna).nth(4).getAttribute('aria-label');
    await press(anna, 'Update existing assets');
    await anna.getByText('Done · 8 of 8 assets').waitFor();
    await anna.getByRole('link', { name: '6 assets' }).waitFor();
    await inspect(anna, 'term-taught');
    await anna.getByRole('link', { name: '6 assets' }).click();
    await anna.getByRole('link', { name: unmarked }).click();
    await anna.getByText(/\d+% from examples/).waitFor();

    // Adding a term teaches only where the asset lacks it.
    await anna.goto(`${millrace.url}/library`);
    await anna.getByRole('link', { name: 'plain 1.png' }).click();
    await anna.getByLabel('Add a tag').fill('k/7');
    await anna.locator(`datalist option[value="${TERM}"]`).waitFor({ state: 'attached' });
    await anna.getByLabel('Add a tag').fill(TERM);
    await anna.keyboard.press('Enter');
    await counts(ben, 6, 1);
  });

  test('the library marks ticked assets, and all that a search finds', async () => {
    async function teach(button, choice) {
      await press(anna, button);
      await anna.getByRole('dialog').getByLabel(/^Term/).fill('Boats > Kayak');
      await anna.getByLabel('Mark them as').selectOption(choice);
      await screenshot(anna, 'teach-dialog');
      await press(anna, 'Mark');
      await anna.getByRole('dialog').waitFor({ state: 'detached' });
    }
    await anna.goto(`${millrace.url}/library?q=plain`);
    await teach('Teach with all', 'no');
    await ben.goto(`${millrace.url}/terms?term=Kayak`);
    await counts(ben, 0, 2);
    await anna.getByLabel('Select plain 1.png').check();
    await teach('Teach', 'yes');
    await counts(ben, 1, 1);
  });

  test.each([
    [{ state: 'off' }, 'Tagging is off'],
    [{ state: 'ready', isOutsideService: true }, 'An outside service does the tagging'],
  ])('the page says when nothing can be taught: %j', async (status, text) => {
    await ben.route('**/api/tagging', (route) =>
      route.fulfill({ json: { ...status, message: null } }),
    );
    await ben.reload();
    await ben.getByText(text).waitFor();
    expect(await ben.getByRole('button', { name: /Update existing|New suggestions/ }).count()).toBe(
      0,
    );
  });
});
