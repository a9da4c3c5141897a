import { mkdirSync } from 'node:fs';
import { expect } from '@jest/globals';
import { barriersOn } from './browser.ts';
import { picture } from './pictures.ts';

/** People who each have a window of the hub, and a token for what a test does behind their back. */
export class Team {
  pages = {};
  tokens = {};
  #pictures = 0;

  constructor(millrace, browser) {
    Object.assign(this, { millrace, browser });
  }

  async add(name, details) {
    this.tokens[name] = await this.millrace.addUser(name, details);
    const { url } = (await this.millrace.post('/sign-in-links', { name })).body;
    this.pages[name] = await this.browser.open(url);
    await this.pages[name].getByRole('navigation', { name: 'Main' }).waitFor();
  }

  async open(name, route) {
    await this.pages[name].goto(this.millrace.url + route);
    return this.pages[name];
  }

  /** Uploads a new picture under each name, as one batch, and waits until they are in review. */
  async send(sender, names, fields = {}) {
    const files = {};
    for (const name of names) files[name] = await picture({ width: 200 + 7 * this.#pictures++ });
    const headers = { authorization: `Bearer ${this.tokens[sender]}` };
    const { body } = await this.millrace.send(files, fields, headers);
    return Promise.all(body.assets.map((each) => this.millrace.when(each, 'awaiting_approval')));
  }

  async decide(asset, decision) {
    await this.millrace.post(`/assets/${asset.id}/decision`, { decision });
    return this.millrace.when(asset, decision === 'approve' ? 'approved' : 'rejected');
  }
}

export const button = (page, name) =>
  page.getByRole('button', { name, exact: typeof name === 'string' });

/** Presses a dialog's button, and waits until the dialog has closed. */
export async function submit(page, name) {
  await button(page.getByRole('dialog'), name).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** Saves what the page looks like, if MILLRACE_SCREENSHOTS names a folder. */
export async function screenshot(page, name) {
  const folder = process.env.MILLRACE_SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: `${folder}/${name}.png` });
}

/** Checks a page's accessibility, and takes screenshots of it as on a desktop and on a phone. */
export async function inspect(page, name) {
  expect(await barriersOn(page)).toEqual([]);
  await screenshots(page, name);
}

export async function screenshots(page, name) {
  if (!process.env.MILLRACE_SCREENSHOTS) return;
  await screenshot(page, name);
  const desktop = page.viewportSize();
  await page.setViewportSize({ width: 375, height: 700 });
  await screenshot(page, `${name}-phone`);
  await page.setViewportSize(desktop);
}
