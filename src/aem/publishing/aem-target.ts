import { STATUS_PROPERTY } from '../../assets/metadata/aem-properties.ts';
import { findAsset } from '../../assets/records/records.ts';
import type { Released } from '../../assets/release/released.ts';
import { isWorthAnAlarm } from '../../outlets/publishing/still-public.ts';
import type { Outcome, Publishing, Target } from '../../outlets/publishing/targets/target.ts';
import { PermanentError, UnreachableError } from '../../platform/errors.ts';
import type { Author } from '../author.ts';
import { findPlace, newPlace, placesAt } from '../places.ts';
import { foreignFileError, Stages, type Found } from './stages.ts';

export interface AemTargetOptions {
  root: string;
  /** How long AEM may take to show an upload or a move that it has accepted. */
  appearsWithin: number;
  fields?: string[];
}

/**
 * Each call reads the state in AEM and takes only the next action, so that each action is retried
 * separately.
 */
export function aemTarget(author: Author, options: AemTargetOptions): Target {
  return {
    async reconcile(publishing) {
      const { catalog, assetId, wanted } = publishing;
      const noted = await findPlace(catalog.db, assetId);
      const place = noted ?? (wanted && newPlace(assetId, options.root + wanted.path, true));
      if (!place) return requireNoUnrecorded(author, options, publishing);
      const stages = new Stages(author, publishing, place);
      if (!noted) await stages.requireFree(place.path);
      return new Reconciliation(author, options, publishing, stages).next();
    },
  };
}

/** Nothing in AEM says whose a file is, so one that has no record is reported and left alone. */
async function requireNoUnrecorded(
  author: Author,
  { root }: AemTargetOptions,
  { catalog: { db }, assetId, lastPath }: Publishing,
): Promise<'unchanged'> {
  if (!lastPath || !(await isWorthAnAlarm(db, assetId))) return 'unchanged';
  const at = root + lastPath;
  const isOthers = (await placesAt(db, at)).length > 0;
  if (isOthers || (await author.metadataOf(at))?.[STATUS_PROPERTY] !== 'approved')
    return 'unchanged';
  throw new PermanentError(
    `An approved file is at the asset's path in AEM, and Millrace cannot tell whose it is. Remove ${at}, or clear its ${STATUS_PROPERTY}.`,
  );
}

class Reconciliation {
  readonly #author: Author;
  readonly #options: AemTargetOptions;
  readonly #publishing: Publishing;
  readonly #stages: Stages;

  constructor(author: Author, options: AemTargetOptions, publishing: Publishing, stages: Stages) {
    this.#author = author;
    this.#options = options;
    this.#publishing = publishing;
    this.#stages = stages;
  }

  async next(): Promise<Outcome> {
    const stages = this.#stages;
    const { place } = stages;
    const { wanted } = this.#publishing;
    const found = await this.#find();
    if (!wanted) return this.#takeDown(found);

    const to = this.#options.root + wanted.path;
    const isForeign = place.isOwn && found && !place.sentHashes.includes(found.sha1);
    if (isForeign) await stages.takeBackApproval(found);
    if (place.isOwn && place.path !== to && !(found && (await this.#isUploadOfOurs()))) {
      // The old path holds no file of Millrace's to move, so start again with a fresh upload.
      if (!found) this.#waitIfExpected();
      await stages.forget();
      return 'more';
    }
    // A file that someone has changed moves with its asset, so that a takedown finds it.
    if (isForeign && place.path === to) throw foreignFileError(place.path);

    // Wait for the last upload to show before starting another. Otherwise, if the asset went back
    // to earlier bytes, AEM's stale hash could look up to date.
    if (place.stage === 'uploaded' && found?.sha1 !== place.sha1) this.#waitIfExpected();
    const sha1 = await stages.hashOf(wanted);
    if (!place.isOwn && found?.sha1 !== sha1) return this.#withOtherBytes(wanted, found);
    if (await stages.makeFoldersFor(to)) return 'more';
    if (place.path !== to) {
      await stages.move(to);
      return 'more';
    }
    if (found?.sha1 !== sha1) return this.#upload(wanted, sha1, found);
    if (place.stage !== null) {
      await stages.note({ stage: null, sentAt: null });
      return 'more';
    }
    const fields = this.#options.fields ?? this.#publishing.config.publicFields;
    return (await stages.describe(wanted, fields, found)) ? 'changed' : 'unchanged';
  }

  /** Finds the asset in AEM. If the response to a move was lost, works out whether it happened. */
  async #find(): Promise<Found | undefined> {
    const stages = this.#stages;
    const { path, nextPath } = stages.place;
    const found = await this.#lookAt(path);
    if (nextPath === null) return found;
    const moved = found ? undefined : await this.#lookAt(nextPath);
    if (!found && !moved) this.#waitIfExpected();
    await stages.note({ path: moved ? nextPath : path, nextPath: null });
    return found ?? moved;
  }

  /** Checks the id of an asset that came from AEM, because another may now have its path. */
  async #lookAt(path: string): Promise<Found | undefined> {
    const { catalog, assetId } = this.#publishing;
    if (!this.#stages.place.isOwn) {
      const asset = await findAsset(catalog.db, assetId);
      if (!(await this.#author.holds(path, asset?.externalId ?? null))) return undefined;
    }
    return this.#stages.look(path);
  }

  async #upload(wanted: Released, sha1: string, found: Found | undefined): Promise<Outcome> {
    const stages = this.#stages;
    const { stage, path } = stages.place;
    if (stage === 'moved' && !found) this.#waitIfExpected();
    if (stage === 'uploaded') {
      await stages.note({ stage: 'uploading' });
      throw new PermanentError(
        `AEM accepted ${path}, but has not shown it within appearsWithin. Check its processing, then run \`millrace publish\`.`,
      );
    }
    await stages.upload(wanted, sha1);
    return 'more';
  }

  /**
   * Handles an asset from AEM whose file there is not the approved one. Millrace never overwrites
   * such a file, but removes its approval status so that it does not look approved.
   */
  async #withOtherBytes(wanted: Released, found: Found | undefined): Promise<Outcome> {
    const { path } = this.#stages.place;
    if (!found) {
      this.#waitIfExpected();
      throw new Error(`${path} is no longer in AEM. Put it back, then run \`millrace publish\`.`);
    }
    await this.#stages.takeBackApproval(found);
    const asset = await findAsset(this.#publishing.catalog.db, wanted.assetId);
    // A newer version is in review. Approving it will publish the asset again.
    if (asset?.arrival !== wanted.arrival) return 'unchanged';
    throw new PermanentError(
      `${path} in AEM is not the file that was approved, and Millrace does not overwrite what came from AEM. Upload the new version there.`,
    );
  }

  async #takeDown(found: Found | undefined): Promise<Outcome> {
    const stages = this.#stages;
    const { isOwn } = stages.place;
    if (!found) this.#waitIfExpected();
    const isOurs = found && (await this.#isUploadOfOurs());
    if (isOurs) await stages.remove();
    const hasChanged = isOurs || (found && (await stages.takeBackApproval(found)));
    if (isOwn) await stages.forget();
    return hasChanged ? 'changed' : 'unchanged';
  }

  /** A path that Millrace uploaded to stays the asset's, even if its file is changed in AEM. */
  async #isUploadOfOurs(): Promise<boolean> {
    const { assetId, isOwn, path, sentHashes } = this.#stages.place;
    if (!isOwn || sentHashes.length === 0) return false;
    const places = await placesAt(this.#publishing.catalog.db, path);
    return places.every((place) => place.assetId === assetId || place.path !== path);
  }

  /**
   * Throws, to retry later, if an upload or a move was recent. For a while after either, AEM can
   * answer 404 for a file that exists.
   */
  #waitIfExpected(): void {
    const { sentAt, path } = this.#stages.place;
    if (sentAt === null || Date.now() > Date.parse(sentAt) + this.#options.appearsWithin) return;
    throw new UnreachableError(`Waiting for AEM to show ${path}.`);
  }
}
