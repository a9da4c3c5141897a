import { Library } from './library.ts';

/** A library with one feed, `vendor`, whose files are really fetched. */
export class VendorLibrary extends Library {
  #opened = 0;
  feed;

  /** Opens it with a feed that has no assets yet. */
  async withFeed(settings, env) {
    this.feed = `vendor${++this.#opened}`;
    const feeds = { [this.feed]: { missing: 'retire', ...settings } };
    const config = { fetch: { allowHosts: ['127.0.0.1'] }, feeds };
    await this.open(config, env);
    if (this.#opened > 1) await this.apply(config).then(() => this.settle());
  }

  /** Gives the ended import, with only the counts that are not zero, and without `records`. */
  async run(options = {}) {
    const { body } = await this.post('admin', `/feeds/${this.feed}/imports`, options);
    // A source that fails for good has ended the import, which says why.
    await this.settle().catch((error) => (error.nonRetryable ? undefined : Promise.reject(error)));
    const ended = await this.get(`/imports/${body.id}`);
    const counts = Object.entries(ended.counts).filter(([name, n]) => n && name !== 'records');
    return { ...ended, counts: Object.fromEntries(counts) };
  }

  /** The feed's assets, each with its file as `text`, in the order of that. */
  async assets() {
    const { items } = await this.get(`/assets?feed=${this.feed}`);
    for (const asset of items) asset.text = String(await this.get(`/assets/${asset.id}/original`));
    return items.sort((one, other) => one.text.localeCompare(other.text));
  }

  async approveAll() {
    for (const asset of await this.assets()) await this.decide('admin', asset);
    await this.settle();
  }
}
