import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { barriersOn, Browser, describeInBrowser } from '../support/browser.ts';
import { colourTagging } from '../support/colour-tagging.ts';
import { Instance } from '../support/instance.ts';
import { picture, scene } from '../support/pictures.ts';
import { inspect } from '../support/team.ts';

const millrace = new Instance();
const browser = new Browser();

describeInBrowser('finding by picture, in Chromium', () => {
  let page;
  const tile = (list, name) => page.getByRole('list', { name: list }).getByRole('link', { name });

  beforeAll(async () => {
    // With a taxonomy that has no colours, no tag gives the words away.
    await millrace.start({
      config: { tagging: colourTagging().tagging, galleries: { by: 'sku' } },
    });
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

  test("a product's pictures are settled together, and its gallery shows them in order", async () => {
    const assets = [];
    for (const position of [3, 1, 2]) {
      const bytes = await scene({ seed: 7 * position, color: '#2255cc', shift: 90 * position })
        .jpeg()
        .toBuffer();
      const metadata = { sku: 'KAYAK-1', position };
      assets.push(await millrace.upload(`view-${position}.jpg`, bytes, { metadata }));
    }
    // Only the case of its key tells this product from the other.
    assets.push(await millrace.upload('other.txt', 'other', { metadata: { sku: 'kayak-1' } }));
    for (const asset of assets) await millrace.when(asset, 'awaiting_approval');
    await page.goto(`${millrace.url}/review`);
    await page.getByRole('button', { name: /view-3.jpg/ }).click();
    const decideOn = (count) => page.getByRole('button', { name: `Decide on KAYAK-1, ${count}` });
    await decideOn('3 assets').waitFor();
    await inspect(page, 'gallery-review');
    await decideOn('3 assets').click();
    await page.getByRole('dialog').getByLabel('view-2.jpg').uncheck();
    await inspect(page, 'gallery-dialog');
    await page.getByRole('button', { name: 'Approve 2' }).click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });

    await page.goto(`${millrace.url}/assets/${assets[2].id}`);
    await decideOn('1 asset').scrollIntoViewIfNeeded();
    await inspect(page, 'gallery-asset');
    await decideOn('1 asset').click();
    await page.getByRole('button', { name: 'Approve 1' }).click();
    await tile('Gallery KAYAK-1', /view-2/).waitFor();
    const names = await tile('Gallery KAYAK-1', /./).locator('strong').allInnerTexts();
    expect(names).toEqual(['view-1.jpg', 'view-2.jpg', 'view-3.jpg']);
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
