import {
  hasRejectedFile,
  isEqual,
  isRejected,
  metadataOf,
  Model,
  newestOf,
  OPEN,
  openIf,
  revisionOf,
} from './model.ts';

/** What an import may change of an asset, and undoing it puts back. */
function stateOf({ live, proposal, narrowings, isRetired, isWithdrawn, wasRejected, record }) {
  return structuredClone({
    live,
    proposal,
    narrowings,
    isRetired,
    isWithdrawn,
    wasRejected,
    record,
  });
}

/** The model, with a feed whose imports can be undone. A record is { id, file, isObsolete, …metadata }. */
export class ModelWithFeed extends Model {
  /** The vendor's latest record for each id. */
  records = {};
  /** For each import, the assets that it touched: { key, record, before, after }. */
  imports = [];
  /** The ids that a person has purged. */
  purged = [];
  /** The records of imports that were undone. */
  refused = [];

  import(records) {
    const touched = [];
    for (const record of records) {
      this.records[record.id] = record;
      const known = this.#assetOf(record.id);
      const before = known && stateOf(known);
      const asset = this.#apply(record, known);
      if (asset) touched.push({ key: asset.key, record, before });
    }
    // The files are fetched in no certain order, so it is open which copy a hold reaches.
    openIf(touched.length > 1 && this.holds.length > 0);
    this.settle();
    for (const each of touched) each.after = stateOf(this.#find(each.key));
    this.imports.push({ touched, isUndone: false });
  }

  #find(key) {
    return this.assets.find((asset) => asset.key === key);
  }

  #assetOf(id) {
    return this.assets.find(({ record, hasLostKey }) => record?.id === id && !hasLostKey);
  }

  /** Returns the asset, if the record changes one. */
  #apply(record, known) {
    const { id, isObsolete, ...supplied } = record;
    if (known?.isDeleted || this.purged.includes(id)) return undefined;
    const refused = this.refused.filter((it) => isEqual(it.record, record));
    // It is open whether a record is still refused once the feed has moved on from it.
    openIf(refused.some(({ isLatest }) => !isLatest));
    if (refused.length > 0) return undefined;
    // It is also open whether another file corrects a record whose metadata was undone.
    openIf(this.refused.some((it) => isEqual(it.record, { ...record, file: it.record.file })));
    for (const it of this.refused) if (it.record.id === id) it.isLatest = false;

    if (isObsolete) {
      if (!known || known.isRetired) return undefined;
      known.rerun &&= OPEN;
      return Object.assign(known, { isRetired: true });
    }
    if (!known) {
      const key = this.newName(id);
      return Object.assign(this.create(key, 'feed', record.file, supplied), { record });
    }
    // An import also retries what has failed.
    openIf(known.rerun || (known.proposal && known.proposal.work !== 'done'));
    if (isEqual(known.record, record) && !known.isRetired) return undefined;
    // What a feed says of its own file does not land on a file of someone else's that was rejected.
    const isOthers = known.live && hasRejectedFile(known) && known.proposal.sent.by !== 'feed';
    if (isOthers && record.file === known.record.file) known.proposal = undefined;
    const file = record.file === known.record.file ? newestOf(known).sent.file : record.file;
    this.send(known, 'feed', file, supplied);
    if (known.isRetired) this.restore(known);
    return Object.assign(known, { record });
  }

  purge(asset) {
    if (asset.record && !asset.hasLostKey) this.purged.push(asset.record.id);
    super.purge(asset);
  }

  undo(index) {
    const { touched, isUndone } = this.imports[index];
    openIf(isUndone || touched.length === 0);
    const later = this.imports.slice(index + 1).flatMap((it) => it.touched);
    for (const change of touched) {
      const asset = this.#find(change.key);
      if (!asset || later.some((it) => it.key === change.key && !it.isUndone)) continue;
      if (this.#hasLaterFile(asset, change, index)) continue;
      // The model does not follow a folder from one name to the next.
      openIf(change.before && this.importsWhenRenamed > index);
      if (change.before) this.#putBack(asset, change);
      else this.#takeAway(asset);
      asset.isDrawn &&= OPEN;
      change.isUndone = true;
      this.refused.push({ record: change.record, isLatest: true });
    }
    this.imports[index].isUndone = true;
    this.spreadHolds();
  }

  #hasLaterFile(asset, { after }, index) {
    const [then, now] = [newestOf(after).sent, newestOf(asset).sent];
    if (now.version > then.version && now.by !== 'feed') return true;
    // A person has sent only metadata, or a file that is gone again.
    openIf(!isEqual(now, then) || asset.importsWhenSent > index);
    return false;
  }

  send(asset, by, file, metadata) {
    if (by !== 'feed') asset.importsWhenSent = this.imports.length;
    super.send(asset, by, file, metadata);
  }

  renameFolder(who, from, to) {
    const isAccepted = super.renameFolder(who, from, to);
    if (isAccepted) this.importsWhenRenamed = this.imports.length;
    return isAccepted;
  }

  #takeAway(asset) {
    const { file } = newestOf(asset).sent;
    if (hasRejectedFile(asset)) {
      // A copy's approvals so far do not count, but it is open when the copy shows that.
      openIf(this.assets.some((it) => it !== asset && it.proposal?.sent.file === file));
      this.marks.push({ key: asset.key, file });
    }
    const proposal = { ...newestOf(asset), votes: [], state: 'cancelled', work: 'done' };
    asset.hasLostKey = !asset.isDeleted;
    Object.assign(asset, { live: undefined, proposal, isDeleted: true, isUndone: true });
  }

  #putBack(asset, { before, after }) {
    openIf(asset.rerun || (asset.proposal && asset.proposal.work !== 'done'));
    // An import that left a proposal looking the same began no review, so it is open which verdicts count.
    const looksOf = ({ proposal }) => proposal && [proposal.sent.file, metadataOf(proposal)];
    openIf(
      before.proposal &&
        isEqual(looksOf(before), looksOf(after)) &&
        !isEqual(before.proposal, after.proposal),
    );
    const isUntouched = isEqual(stateOf(asset), after);
    if (isUntouched) return void Object.assign(asset, structuredClone(before));

    // People's later changes stay. It is open how they merge with an earlier proposal or a verdict.
    openIf(before.proposal || isRejected(asset) || asset.proposal?.state === 'cancelled');
    const { sent } = before.live;
    const narrowings = asset.narrowings.filter(({ by }) => by !== 'feed');
    openIf(before.narrowings.length > 0);
    Object.assign(asset, { narrowings, isRetired: before.isRetired, record: before.record });
    if (asset.live) asset.live = { ...asset.live, sent };
    if (!asset.proposal || isEqual(asset.proposal.sent, sent)) return;
    asset.proposal = { ...asset.proposal, sent, votes: [] };
    if (asset.proposal.author === 'feed') asset.proposal.author = OPEN;
    if (isEqual(revisionOf(asset.proposal), asset.live && revisionOf(asset.live)))
      asset.proposal = undefined;
  }
}
