import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { barriersOn, Browser, describeInBrowser } from '../support/browser.ts';
import { colourTagging } from '../support/colour-tagging.ts';
import { Instance } from '../support/instance.ts';
import { picture, scene } from '../support/pictures.ts';

const millrace = new Instance();
const browser = new Browser();

describeInBrowser('finding by picture, in Chromium', () => {
  let page;
  const tile = (list, name) => page.getByRole('list', { name: list }).getByRole('link', { name });

  beforeAll(async () => {
    // With a taxonomy that has no colours, no tag gives the words away.
    await millrace.start({ config: { tagging: colourTagging().tagging } });
    const { body } = await millrace.send({
      'bright.jpg': await picture({ color: '#ff0000' }),
      'orange.jpg': await picture({ color: '#ffb000' }),
      'large.png': await scene({ color: '#111' }).png().toBuffer(),
      'small.jpg': await scene({ color: '#111', width: 450 }).jpeg().toBuffer(),
    });
    for (const asset of body.assets) await millrace.when(asset, 'awaiting_approval');
    page = await browser.open((await millrace.post('/sign-in-links', {})).body.url);
  });
  afterEach(() => expect(browser.faults.splice(0)).toEqual([]));

  test('words that match no metadata find the picture, and weak matches are marked', async () => {
    await page.getByRole('searchbox').fill('something red');
    await page.getByText('No name, tag or metadata has these words').waitFor();
    await tile('Assets', /orange.jpg Less likely match/).waitFor();
    expect(await tile('Assets', /./).allInnerTexts()).toEqual([
      expect.stringMatching(/bright.jpg\s+JPG/),
      expect.stringMatching(/orange/),
    ]);
    expect(await barriersOn(page)).toEqual([]);
  });

  test('words that do match can be tried on the pictures too', async () => {
    await page.getByRole('searchbox').fill('red');
    await page.getByRole('link', { name: 'Search by what the picture shows instead' }).click();
    await page.getByText('Looks like: red').waitFor();
    await tile('Assets', /orange.jpg Less likely match/).waitFor();
  });

  test("an asset's page shows similar pictures", async () => {
    await tile('Assets', /bright.jpg/).click();
    await tile('Similar pictures', /orange.jpg/).waitFor();
    expect(await barriersOn(page)).toEqual([]);
  });

  test('the library lists a near-duplicate, and review shows it beside the earlier asset', async () => {
    await page.goto(`${millrace.url}/library`);
    await page.getByLabel('Only duplicates').check();
    await page.getByText('1 asset', { exact: true }).waitFor();
    await tile('Assets', /small.jpg/).waitFor();

    await page.goto(`${millrace.url}/review`);
    await page.getByRole('button', { name: /small.jpg/ }).click();
    await page.getByText('Earlier: large.png').waitFor();
    expect(await page.getByRole('figure').getByRole('img').count()).toBe(2);
    expect(await barriersOn(page)).toEqual([]);
  });

  test('a closed catalog says why on every page, until it is opened', async () => {
    await millrace.cli(['close']);
    await page.goto(`${millrace.url}/library`);
    const notice = page.getByRole('status').getByText('This catalog is a restored copy');
    await notice.waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await millrace.cli(['reconcile', '--open']);
    await notice.waitFor({ state: 'detached' });
  });
});
