import { Library } from './library.ts';

/** A library whose feeds' files are really fetched. */
export class VendorLibrary extends Library {
  /** The name of the feed that the other methods are about. */
  feed;

  openWith(settings, env) {
    const feeds = Object.entries(settings).map(([name, it]) => [
      name,
      { missing: 'retire', ...it },
    ]);
    return this.open(
      { fetch: { allowHosts: ['127.0.0.1'] }, feeds: Object.fromEntries(feeds) },
      env,
    );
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
