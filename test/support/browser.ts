import { createRequire } from 'node:module';
import { afterAll, describe } from '@jest/globals';
import { chromium } from 'playwright-core';
import which from 'which';

const CHROMIUM = ['chromium', 'chromium-browser']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);
const { source: AXE } = createRequire(import.meta.url)('axe-core');

/** The library refreshes itself every 30 seconds, which would hide a reload that is missing. */
export const BEFORE_REFRESH = { timeout: 20_000 };

export const describeInBrowser = CHROMIUM ? describe : describe.skip;

/** Chromium, with a window for each person. */
export class Browser {
  /** Script errors, what the content security policy blocked, and requests to other hosts. */
  faults = [];
  #launched;

  /** Call at the top of a test file: it closes the browser when the file ends. */
  constructor() {
    afterAll(async () => (await this.#launched)?.close());
  }

  async open(url, options = {}) {
    this.#launched ??= chromium.launch({
      executablePath: CHROMIUM,
      args: ['--disable-gpu', '--disable-quic'],
    });
    const page = await (
      await this.#launched
    ).newPage({ locale: 'en-GB', reducedMotion: 'reduce', ...options });
    // A page may wait for a whole workflow, so it gets as long as `until` does.
    page.setDefaultTimeout(60_000);
    page.on('pageerror', ({ message }) => this.faults.push(message));
    page.on('console', (message) => {
      if (/Content Security Policy/i.test(message.text())) this.faults.push(message.text());
    });
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) this.faults.push(request.url());
    });
    await page.goto(url);
    return page;
  }
}

/** What axe finds serious in light or in dark, and whether the page is too wide for a phone. */
export async function barriersOn(page) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  await page.evaluate(AXE);
  const barriers = [];
  const desktop = page.viewportSize();
  for (const [colorScheme, viewport] of [
    ['dark', { width: 375, height: 700 }],
    ['light', desktop],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    const { violations } = await page.evaluate(
      'axe.run({ preload: false, resultTypes: ["violations"] })',
    );
    for (const { id, impact, nodes } of violations) {
      if (['serious', 'critical'].includes(impact))
        barriers.push(`${colorScheme}, ${id}: ${nodes[0].html}`);
    }
    const width = await page.evaluate('document.documentElement.scrollWidth');
    if (width > viewport.width) barriers.push(`${width} pixels wide, in ${viewport.width}`);
  }
  return barriers;
}
