// What the life cycle is meant to do, written from the manual. It imports nothing of Millrace.
//
// A revision is { sent, edits, pinned, isConfined }, and `sent` is { file, version, supplied, by }.
// A proposal is a revision with its review: { author, votes, state, work }. Files are small numbers,
// folders are letters, and times are counted in ticks.

export const PEOPLE = {
  admin: { role: 'admin', groups: [] },
  legal: { role: 'approver', groups: ['legal'] },
  brand: { role: 'approver', groups: ['brand'] },
  counsel: { role: 'approver', groups: ['legal', 'brand'] },
  editor: { role: 'contributor', groups: [] },
  agency: { role: 'contributor', groups: [], isLimited: true },
  viewer: { role: 'viewer', groups: [] },
};

/** The group of each stage, by an asset's `review` field. Null is open to any approver. */
const STAGES = { single: [null], staged: ['legal', 'brand'] };

export const SWAPPED = { a: 'b', b: 'a' };

/** The answer where the manual gives none. The test then leaves that operation or that value out. */
export const OPEN = 'open';
export class Unspecified extends Error {}

export function openIf(condition) {
  if (condition) throw new Unspecified();
}

/** Compares values alone. Node's own comparison tells copies from originals under Jest. */
export function isEqual(one, other) {
  if (!one || !other || typeof one !== 'object') return one === other;
  return Object.keys({ ...one, ...other }).every((key) => isEqual(one[key], other[key]));
}

export const isApprover = (who) => ['admin', 'approver'].includes(PEOPLE[who].role);
export const newestOf = (asset) => asset.proposal ?? asset.live;
export const metadataOf = ({ sent, edits }) => ({ ...sent.supplied, ...edits });
export const revisionOf = ({ sent, edits, pinned, isConfined }) => ({
  sent,
  edits,
  pinned,
  isConfined,
});
export const isRejected = ({ proposal }) => proposal?.state === 'rejected';
/** Whether the newest revision is sure to have its path. */
export const isFiled = ({ proposal }) =>
  !proposal || (proposal.work === 'done' && proposal.state !== 'cancelled');
const isWaiting = ({ proposal }) => proposal?.state === 'pending';
const isStopped = (asset) => asset.isDeleted || asset.isRetired;
export const hasRejectedFile = (asset) =>
  isRejected(asset) && asset.proposal.sent.version !== asset.live?.sent.version;
const filesOf = ({ live, proposal }) => [live?.sent.file, proposal?.sent.file];
const mayApprove = (who, { sent }) => who === 'admin' || (isApprover(who) && sent.by !== who);
const mayApproveAlone = (who, revision) =>
  mayApprove(who, revision) && revision.sent.supplied.review === 'single';
const isOpenTo = (who, group) => group === null || PEOPLE[who].groups.includes(group);
const stagesOf = ({ proposal }) => STAGES[proposal.sent.supplied.review];
const isTurnOf = (who, asset) => isOpenTo(who, stagesOf(asset)[asset.proposal.votes.length]);
const mayLift = (who, { by }) =>
  [by, 'admin'].includes(who) || PEOPLE[by].groups.some((group) => isOpenTo(who, group));

export class Model {
  assets = [];
  holds = [];
  /** The files that were withdrawn, each with the asset that it was withdrawn from. */
  marks = [];
  /** The folder that the limited user has. */
  limit = 'a';
  time = 0;
  /** Whether the rules in force file by `SWAPPED`, and ask for one more rendition. */
  isSwapped = false;
  /** Set if the manual says how things stand only once the pipeline has done its work. */
  mustSettle = false;
  names = {};

  newName(prefix) {
    this.names[prefix] = (this.names[prefix] ?? 0) + 1;
    return `${prefix}${this.names[prefix]}`;
  }

  // What people see

  folderOf(revision) {
    return revision.isConfined ? this.limit : (revision.pinned ?? this.#filed(revision));
  }

  #filed(revision) {
    const { shelf } = metadataOf(revision);
    return (this.isSwapped && SWAPPED[shelf]) || shelf;
  }

  #reaches(who, revision) {
    return !PEOPLE[who].isLimited || this.folderOf(revision) === this.limit;
  }

  #holdsOn({ key }) {
    return this.holds.filter(({ keys }) => keys.includes(key));
  }

  #datesOf({ live, narrowings }, field) {
    const given = live ? [metadataOf(live), ...narrowings] : [];
    return given.flatMap((dates) => dates[field] ?? []);
  }

  #hasExpired(asset) {
    return this.#datesOf(asset, 'expiresAt').some((time) => time <= this.time);
  }

  isWithdrawn(asset) {
    const { file } = newestOf(asset).sent;
    const isMarked = file !== asset.live?.sent.file && this.marks.some((it) => it.file === file);
    return asset.isWithdrawn || isMarked;
  }

  availabilityOf(asset) {
    if (asset.isDeleted) return 'deleted';
    if (this.#holdsOn(asset).length > 0) return 'held';
    if (asset.isRetired) return 'retired';
    if (!asset.live) return 'unapproved';
    if (this.#hasExpired(asset)) return 'expired';
    const isEmbargoed = this.#datesOf(asset, 'embargoUntil').some((time) => time > this.time);
    return isEmbargoed ? 'embargoed' : 'public';
  }

  statusOf(asset) {
    const availability = this.availabilityOf(asset);
    if (['held', 'retired'].includes(availability)) return availability;
    if (!isWaiting(asset))
      return availability === 'expired' ? 'expired' : (asset.proposal?.state ?? 'approved');
    return { due: 'processing', failed: 'failed', done: 'awaiting_approval' }[asset.proposal.work];
  }

  /** Whether a person sees the whole asset, only what is live, or nothing. */
  sightOf(who, asset) {
    if (asset.isDeleted) return who === 'admin' ? 'whole' : undefined;
    if (isApprover(who) || newestOf(asset).sent.by === who)
      return this.#reaches(who, newestOf(asset)) ? 'whole' : undefined;
    return this.isOutTo(who, asset) ? 'live' : undefined;
  }

  isOutTo(who, asset) {
    return this.availabilityOf(asset) === 'public' && this.#reaches(who, asset.live);
  }

  galleryOf(shelf) {
    return this.assets.filter(
      (asset) => this.isOutTo('viewer', asset) && metadataOf(asset.live).shelf === shelf,
    );
  }

  /** For each action, whether this person's request is accepted: true, false or OPEN. */
  actionsOf(who, asset) {
    const { live, proposal, rerun, isDeleted, isRetired } = asset;
    const sight = this.sightOf(who, asset);
    const holds = this.#holdsOn(asset);
    const isAdmin = who === 'admin';
    const takesPart = sight !== undefined && who !== 'viewer';
    const changes = takesPart && !isStopped(asset);
    const reviews = changes && isApprover(who);
    const isAuthor = proposal?.author === who;
    const edits =
      changes &&
      (sight === 'whole' ||
        !proposal ||
        (isAuthor && this.#reaches(who, proposal)) ||
        isRejected(asset));
    const hasFailed = isWaiting(asset) && proposal.work === 'failed';
    const isCancelled = proposal?.state === 'cancelled';
    const decides = reviews && isWaiting(asset) && !hasFailed;
    // While steps run, it is open whether the stages are known yet.
    const hasTurn = decides && (isTurnOf(who, asset) || (proposal.work === 'due' && OPEN));
    const approves = decides && holds.length === 0 && mayApprove(who, proposal);
    const retries = changes && (isAdmin || newestOf(asset).sent.by === who);
    return {
      edit: edits,
      sendVersion: edits,
      move: reviews,
      // A repeated approval changes nothing, and it is open whether it is refused.
      approve: proposal?.votes.includes(who) ? OPEN : approves && hasTurn,
      reject: hasTurn,
      withdraw: takesPart && isApprover(who) && !!live && (!isStopped(asset) || OPEN),
      spotCheck:
        reviews &&
        !!live &&
        (asset.isDrawn === OPEN ? OPEN : !!asset.isDrawn && mayApprove(who, newestOf(asset))),
      hold: takesPart && isApprover(who),
      lift: takesPart && isApprover(who) && holds.some((hold) => mayLift(who, hold)),
      reopen: reviews && isRejected(asset),
      resubmit: changes && isRejected(asset) && (sight === 'whole' || (isAuthor && OPEN)),
      retry:
        retries &&
        (isCancelled ? isAdmin : hasFailed || rerun === 'failed' || (rerun === OPEN && OPEN)),
      cancel: changes && isAdmin && (hasFailed ? OPEN : isWaiting(asset) || rerun === 'due'),
      reprocess: changes && isAdmin && !isCancelled,
      share: who !== 'viewer' && this.isOutTo(who, asset),
      delete: isAdmin && !isDeleted,
      restore: isAdmin && (asset.isUndone ? OPEN : isDeleted || isRetired),
      purge: isAdmin && isDeleted && holds.length === 0,
    };
  }

  // Changes to an asset's content

  create(key, by, file, supplied) {
    const sent = { file, version: 1, supplied, by };
    const asset = { key, versions: 1, narrowings: [], isDeleted: false, isRetired: false };
    const revision = { sent, edits: {}, isConfined: PEOPLE[by]?.isLimited };
    asset.proposal = { ...revision, author: by, votes: [], state: 'pending', work: 'due' };
    asset.proposal.needsPerson = by !== 'feed';
    this.assets.push(asset);
    this.spreadHolds();
    return asset;
  }

  /** A person's metadata adds to the earlier metadata. A feed's replaces it. */
  send(asset, by, file, metadata) {
    const newest = newestOf(asset);
    const isNewFile = file !== newest.sent.file;
    const keepsRejectedFile = hasRejectedFile(asset) && !isNewFile;
    const base = isRejected(asset) && !keepsRejectedFile ? (asset.live ?? newest) : newest;
    const { sent } = base;
    const supplied = by === 'feed' ? metadata : { ...sent.supplied, ...metadata };
    const isBlind = by !== 'feed' && this.sightOf(by, asset) === 'live';
    openIf(isBlind && hasRejectedFile(asset) && filesOf(asset).includes(file));
    if (isNewFile || by !== 'feed') for (const hold of this.#holdsOn(asset)) hold.files.push(file);
    if (!isNewFile && [sent, newest.sent].some((it) => isEqual(it.supplied, supplied))) {
      openIf(isRejected(asset));
      return this.spreadHolds();
    }

    const version = isNewFile ? ++asset.versions : sent.version;
    const isConfined = base.isConfined || PEOPLE[by]?.isLimited;
    const revision = { ...revisionOf(base), isConfined, sent: { file, version, supplied, by } };
    const looksTheSame = !isNewFile && isEqual(metadataOf(revision), metadataOf(newest));
    openIf(looksTheSame && asset.proposal?.votes.length > 0);
    const isTrusted = by === 'feed' || isApprover(by);
    if (isTrusted && asset.live && 'expiresAt' in metadata && !('expiresAt' in revision.edits)) {
      openIf(!isNewFile && asset.proposal && !isWaiting(asset));
      asset.narrowings.push({ expiresAt: metadata.expiresAt, by });
      this.mustSettle ||= isNewFile || asset.proposal?.work === 'due';
    }
    this.#propose(asset, revision, by, { isNewFile, staysRejected: keepsRejectedFile });
    this.spreadHolds();
  }

  edit(asset, who, set) {
    for (const [field, value] of Object.entries(set))
      for (const revision of [asset.live, asset.proposal])
        openIf(revision && (metadataOf(revision)[field] ?? null) === value);
    openIf('shelf' in set && !isFiled(asset));
    const isInLive = this.#change(asset, who, mayApproveAlone, (revision) => {
      const isMoved = !revision.pinned && 'shelf' in set;
      const isConfined = PEOPLE[who].isLimited || (revision.isConfined && !isMoved);
      return { ...revision, isConfined, edits: { ...revision.edits, ...set } };
    });
    for (const field of ['expiresAt', 'embargoUntil'].filter((it) => it in set)) {
      if (isInLive) asset.narrowings = asset.narrowings.filter((it) => !(field in it));
      else if (isApprover(who) && asset.live)
        asset.narrowings.push({ [field]: set[field], by: who });
    }
  }

  move(asset, who, folder) {
    openIf([asset.live, asset.proposal].some((it) => it && this.folderOf(it) === folder));
    openIf(!isFiled(asset));
    // It is open whether a move by its own sender sends a rejected asset back to review.
    openIf(isRejected(asset) && !mayApprove(who, asset.proposal));
    const votes = isWaiting(asset) ? asset.proposal.votes : [];
    this.#change(asset, who, mayApprove, (it) => ({ ...it, pinned: folder, isConfined: false }));
    if (asset.proposal) asset.proposal.votes = votes;
  }

  /** Makes an edit or a move. Returns whether it went into the live revision. */
  #change(asset, who, isEnough, change) {
    const { live, proposal } = asset;
    const isFile = hasRejectedFile(asset);
    const isOwn = proposal?.author === who;
    if (isRejected(asset) && live && !isOwn && !(isFile && isApprover(who))) {
      // Someone else has edited this person's file since, so it is unclear whose it is.
      openIf(isFile && proposal.sent.by === who);
      asset.proposal = undefined;
    }
    const newest = newestOf(asset);
    const isInLive = live !== undefined && isEnough(who, live);
    if (isInLive) asset.live = change(live);
    if (!isEnough(who, newest)) {
      // A proposal that an approver touches up is still its author's.
      const author = mayApprove(who, newest) ? asset.proposal?.author : undefined;
      this.#propose(asset, change(revisionOf(newest)), who, {
        staysRejected: hasRejectedFile(asset),
      });
      asset.proposal.author = author ?? who;
      return isInLive;
    }
    openIf(isRejected(asset) && !isFile);
    if (asset.proposal) asset.proposal = change(proposal);
    // What waited for a person when somebody changed it goes on needing one.
    if (asset.proposal?.work === 'done') asset.proposal.needsPerson ||= this.#isInDoubt(asset);
    this.#interrupt(asset);
    return isInLive;
  }

  /** Begins a review. */
  #propose(asset, revision, author, { isNewFile = false, staysRejected = false } = {}) {
    const before = asset.proposal;
    const needsPerson = author !== 'feed' || (before?.needsPerson && !isRejected(asset));
    const staysCancelled = before?.state === 'cancelled' && !isNewFile;
    const state = staysRejected ? 'rejected' : staysCancelled ? 'cancelled' : 'pending';
    const work = isNewFile ? 'due' : (before?.work ?? 'done');
    asset.proposal = { ...revision, author, votes: [], state, work, needsPerson };
    this.#interrupt(asset);
    this.#judge(asset);
  }

  /** A change that comes while steps are unfinished takes them up. */
  #interrupt(asset) {
    if (asset.proposal?.work === 'failed') {
      asset.proposal.work = 'due';
      this.mustSettle = true;
    }
    if (!asset.rerun) return;
    asset.rerun = OPEN;
    this.mustSettle = true;
  }

  // Review

  /** The feed's own changes are approved by a rule, unless something calls for a person. */
  #judge(asset) {
    const { proposal } = asset;
    if (!isWaiting(asset) || proposal.work !== 'done' || isStopped(asset)) return;
    if (proposal.needsPerson || proposal.sent.supplied.review === 'staged') return;
    if (this.#isInDoubt(asset) || this.#holdsOn(asset).length > 0) return;
    this.#goLive(asset, true);
  }

  #isInDoubt(asset) {
    return asset.wasRejected || this.isWithdrawn(asset);
  }

  #goLive(asset, isByRule = false) {
    const live = revisionOf(asset.proposal);
    // Every file that a rule approves is drawn for a spot check.
    if (live.sent.version !== asset.live?.sent.version) asset.isDrawn = isByRule;
    Object.assign(asset, { live, proposal: undefined, narrowings: [] });
    asset.isWithdrawn = asset.wasRejected = false;
    const copies = this.assets.filter((it) => it.proposal && this.#isInDoubt(it));
    this.marks = this.marks.filter(
      (mark) => !isEqual(mark, { key: asset.key, file: live.sent.file }),
    );
    // It is open when a rule approves a copy that has waited only because this file was withdrawn.
    openIf(copies.some((it) => !it.proposal.needsPerson && !this.#isInDoubt(it)));
  }

  approve(asset, who) {
    if (!this.#takeDecision(asset, who)) return;
    asset.proposal.votes.push(who);
    if (asset.proposal.votes.length === stagesOf(asset).length) this.#goLive(asset);
  }

  spotCheck(asset, who) {
    this.withdraw(asset, who);
  }

  reject(asset, who) {
    openIf(!this.#takeDecision(asset, who));
    asset.proposal.state = 'rejected';
    asset.wasRejected = true;
  }

  /** A decision that comes before the steps are done counts only if it is that person's turn then. */
  #takeDecision(asset, who) {
    if (asset.proposal.work === 'due') this.mustSettle = true;
    asset.proposal.work = 'done';
    return isTurnOf(who, asset);
  }

  reopen(asset) {
    Object.assign(asset.proposal, { state: 'pending', votes: [], needsPerson: true });
    this.#interrupt(asset);
  }

  resubmit(asset) {
    this.reopen(asset);
  }

  // Takedowns

  withdraw(asset) {
    if (isRejected(asset)) asset.proposal = undefined;
    const author = asset.proposal?.author ?? OPEN;
    const { file } = asset.live.sent;
    // A copy's approvals so far do not count, but it is open when the copy shows that.
    const isHalfApproved = ({ proposal }) =>
      proposal?.sent.file === file && proposal.votes.length > 0;
    openIf(this.assets.some((other) => other !== asset && isHalfApproved(other)));
    this.marks.push({ key: asset.key, file });
    this.#propose(asset, revisionOf(newestOf(asset)), 'a withdrawal');
    asset.proposal.author = author;
    Object.assign(asset, { live: undefined, narrowings: [], isWithdrawn: true, isDrawn: false });
  }

  hold(asset, by, reason) {
    let hold = this.#holdsOn(asset).find((it) => it.reason === reason);
    if (!hold) this.holds.push((hold = { by, reason, keys: [asset.key], files: [] }));
    hold.files.push(...filesOf(asset).filter((file) => file !== undefined));
    this.spreadHolds();
  }

  spreadHolds() {
    for (const { keys, files } of this.holds)
      for (const asset of this.assets)
        if (!keys.includes(asset.key) && filesOf(asset).some((file) => files.includes(file)))
          keys.push(asset.key);
  }

  lift(asset, who) {
    const lifted = this.#holdsOn(asset).filter((hold) => mayLift(who, hold));
    this.holds = this.holds.filter((hold) => !lifted.includes(hold));
    for (const each of this.assets)
      if (lifted.some(({ keys }) => keys.includes(each.key)) && each.proposal) {
        this.mustSettle ||= !each.proposal.needsPerson;
        this.#judge(each);
      }
  }

  delete(asset) {
    asset.isDeleted = true;
    asset.rerun &&= OPEN;
  }

  restore(asset) {
    asset[asset.isDeleted ? 'isDeleted' : 'isRetired'] = false;
    this.mustSettle = true;
    this.#judge(asset);
  }

  purge(asset) {
    this.assets = this.assets.filter((each) => each !== asset);
  }

  // Runs. `rerun` is the reprocessing of a revision that has had its verdict.

  reprocess(asset) {
    if (isWaiting(asset)) asset.proposal.work = 'due';
    else asset.rerun = 'due';
  }

  retry(asset) {
    const { proposal } = asset;
    if (asset.rerun) asset.rerun = asset.rerun === 'failed' ? 'due' : OPEN;
    if (!proposal || isRejected(asset)) return;
    proposal.state = 'pending';
    if (proposal.work === 'failed') proposal.work = 'due';
    this.mustSettle ||= proposal.work === 'done';
    this.#judge(asset);
  }

  cancel(asset) {
    if (isWaiting(asset)) asset.proposal.state = 'cancelled';
    asset.rerun &&= OPEN;
  }

  /** The pipeline does the work that is due, or fails at it. */
  settle({ fails = false } = {}) {
    for (const asset of this.assets.filter((it) => !isStopped(it))) {
      if (asset.rerun === 'due') asset.rerun = fails ? 'failed' : undefined;
      if (!isWaiting(asset) || asset.proposal.work !== 'due') continue;
      asset.proposal.work = fails ? 'failed' : 'done';
      this.#judge(asset);
    }
    this.mustSettle = false;
  }

  /** New rules move what they had filed. No approval changes. */
  applyRules() {
    this.isSwapped = !this.isSwapped;
    for (const asset of this.assets) {
      asset.rerun &&= OPEN;
      // The rendition is made once the asset is restored or retried.
      const isPutOff = isStopped(asset) || asset.proposal?.state === 'cancelled';
      if (isPutOff && asset.proposal?.work === 'done' && !isRejected(asset))
        asset.proposal.work = 'due';
    }
  }

  // Folders

  /** Returns whether the request is accepted. */
  renameFolder(who, from, to) {
    if (!isApprover(who)) return false;
    const revisionsIn = (folder, assets = this.assets.filter((it) => !it.isUndone)) =>
      assets
        .flatMap(({ live, proposal }) => [live ?? [], proposal ?? []].flat())
        .filter((revision) => this.folderOf(revision) === folder);
    const moved = revisionsIn(from);
    openIf(from === to || moved.length === 0 || to === this.limit);
    openIf(this.assets.some(({ live, proposal }) => !live && proposal.work !== 'done'));
    if (from === this.limit && revisionsIn(to).length > 0) {
      openIf(
        revisionsIn(
          to,
          this.assets.filter((it) => it.live && !it.isDeleted),
        ).length === 0,
      );
      return false;
    }
    for (const asset of this.assets.filter((it) => revisionsIn(from, [it]).length > 0))
      asset.rerun &&= OPEN;
    for (const revision of moved) revision.pinned = to;
    if (from === this.limit) this.limit = to;
    return true;
  }
}
