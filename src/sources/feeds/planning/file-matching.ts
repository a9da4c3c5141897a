import { nameInUrl } from '../../../assets/filing/names.ts';
import { hashesOfUrl, withoutSignature } from '../../../processing/fetching/locations.ts';
import { splitRevision, type Merged } from './merge.ts';
import { identitiesOf, isUnique, pathOf, suffixedKey } from './several-urls.ts';
import type { StoredFile } from './stored-files.ts';

type Label = string | undefined;

/** Works out which of a record's assets each of its URLs stands for, by the surest sign first. */
export class FileMatching {
  readonly #recordKey: string;
  readonly #files: Merged[];
  readonly #stored: StoredFile[];
  readonly #urls: string[];
  readonly #identities: string[];
  readonly #matches: (StoredFile | undefined)[];
  readonly #unclaimed: Set<StoredFile>;

  constructor(recordKey: string, files: Merged[], stored: StoredFile[]) {
    this.#recordKey = recordKey;
    this.#files = files;
    this.#stored = stored;
    this.#urls = files.map(({ url = '' }) => url);
    this.#identities = identitiesOf(this.#urls);
    this.#matches = files.map(() => undefined);
    this.#unclaimed = new Set(stored);
    if (stored.length === 0) return;
    this.#matchByUrl();
    this.#matchByLabels();
  }

  /** The positions of the URLs that only their bytes can match. */
  undecided(): number[] {
    const open = [...this.#urls.keys()].filter((at) => this.#urls[at] && !this.#matches[at]);
    const [candidate, another] = [...this.#unclaimed].filter(({ sha256 }) => sha256);
    if (!candidate) return [];
    // The last URL becomes a version of the last asset whatever its bytes, so the `fetch` step will do.
    const isSettled = open.length === 1 && !another && this.keys().includes(candidate.key);
    return isSettled ? [] : open;
  }

  /** Returns whether an asset has these bytes. */
  matchByBytes(at: number, sha256: string): boolean {
    const found = [...this.#unclaimed].find((asset) => asset.sha256 === sha256);
    this.#claim(at, found);
    return found !== undefined;
  }

  /** For each URL, the key of the asset that it has matched, or else a new key. */
  keys(): string[] {
    const [recordKey, urls, stored] = [this.#recordKey, this.#urls, this.#stored];
    const keys = this.#matches.map((asset) => asset?.key);

    // A picture with a column of its own is still the main picture when it has a new URL.
    const main = stored.find(({ wasFirst, isInPlace }) => wasFirst && isInPlace);
    if (this.#files[0]?.attachment?.isMain && main && this.#unclaimed.has(main))
      keys[0] ??= main.key;

    // The record's own key goes to the first other URL, unless its asset was one of several and its
    // URL has been dropped.
    const own = stored.find(({ key }) => key === recordKey);
    const isOnlyOne = stored.length <= 1 || (urls.length === 1 && own?.isInPlace);
    const wasDropped = !isOnlyOne && Boolean(own?.url ?? own?.urlHashes);
    const first = keys.indexOf(undefined);
    if (first !== -1 && !wasDropped && !keys.includes(recordKey)) keys[first] = recordKey;
    return keys.map((key, at) => {
      const usual = suffixedKey(recordKey, this.#identities[at]);
      return key ?? (keys.includes(usual) ? suffixedKey(recordKey, `${urls[at]} `) : usual);
    });
  }

  #matchByUrl(): void {
    const identities = this.#identities;
    const withoutHost = (url: string): string =>
      withoutSignature(url).replace(/^\w+:\/\/[^/]*/, '');
    this.#matchBy((asset, url) => asset.url === url);
    this.#matchBy(({ url: was = '' }, url) => withoutHost(was) === withoutHost(url));
    this.#matchBy(({ url: was = '' }, _, at) => pathOf(was) === identities[at]);
    this.#matchBy(
      ({ urlHashes }, _, at) =>
        urlHashes?.includes(hashesOfUrl(identities[at] ?? '')[0] ?? '') === true,
    );
    this.#matchBy(({ key }, _, at) => key === suffixedKey(this.#recordKey, identities[at]));
  }

  /** These outlast a URL that has an expiring token in its path. */
  #matchByLabels(): void {
    const isSeveral = this.#files.length > 1;
    const revisions = this.#files.map(({ hashes }) => hashes.contentRevision);
    this.#matchBy(
      (asset, _, at) =>
        isSeveral && isUnique(revisions, at) && asset.contentRevision === revisions[at],
    );
    this.#matchByLabel(
      ({ hashes }) => splitRevision(hashes).attachment,
      (asset) => splitRevision(asset).attachment,
    );
    this.#matchByLabel(
      // One name for a whole record is the product's, and says nothing of a file.
      ({ name, sharesName, attachment }) => (isSeveral && !sharesName && name) || attachment?.name,
      ({ name }) => name,
    );
    this.#matchByLabel(
      ({ url }) => url && nameInUrl(url),
      ({ url }) => url && nameInUrl(url),
    );
    this.#matchByLabel(
      ({ url }) => url && hashesOfUrl(url)[2],
      ({ urlHashes }) => urlHashes?.split(',')[2],
    );
  }

  /** A label counts only if one URL has it, and one asset. An asset in place outweighs any that is not. */
  #matchByLabel(ofFile: (file: Merged) => Label, ofAsset: (asset: StoredFile) => Label): void {
    if (!this.#matches.includes(undefined)) return;
    const [labels, storedLabels] = [this.#files.map(ofFile), this.#stored.map(ofAsset)];
    for (const [at, label] of labels.entries()) {
      if (!label || this.#matches[at] || !isUnique(labels, at)) continue;
      const [found, another] = this.#stored.filter((_, index) => storedLabels[index] === label);
      if (!another || (found?.isInPlace && !another.isInPlace)) this.#claim(at, found);
    }
  }

  #matchBy(isMatch: (asset: StoredFile, url: string, at: number) => boolean): void {
    for (const [at, url] of this.#urls.entries()) {
      if (this.#matches[at]) continue;
      const found = [...this.#unclaimed].find((asset) => isMatch(asset, url, at));
      this.#claim(at, found);
    }
  }

  #claim(at: number, asset: StoredFile | undefined): void {
    if (asset && this.#unclaimed.delete(asset)) this.#matches[at] = asset;
  }
}
