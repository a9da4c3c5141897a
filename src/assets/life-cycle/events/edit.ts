import { basename, dirname } from 'node:path/posix';
import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../../platform/errors.ts';
import { fieldValue, type Metadata } from '../../../platform/metadata.ts';
import type { Asset } from '../../../storage/catalog/tables.ts';
import { ADMIN, visibilityOf, mayApprove, hasRole, type Caller } from '../../access/caller.ts';
import {
  reviewedContentOf,
  changesBetween,
  changesFromLive,
  type Change,
} from '../../approval/changes.ts';
import { stagesForNewest, needsMoreThan } from '../../approval/needed-stages.ts';
import { stagesOfAnyRule } from '../../approval/rules.ts';
import { strictest, openStages } from '../../approval/stages.ts';
import { tally } from '../../approval/verdict.ts';
import { folderFor } from '../../filing/folder-for.ts';
import { movedPath, type FolderMove } from '../../filing/move-folder.ts';
import { metadataOf, statedFactsOf } from '../../metadata/layers.ts';
import { isInside } from '../../metadata/places.ts';
import { requireExpectedVersion } from '../../records/expected-version.ts';
import { recordAt, newestOf, isSameIn, type AssetState } from '../../records/state.ts';
import type { Config } from '../../services.ts';
import { isBuiltIn, waitsForApproval } from '../../steps/custom-steps.ts';
import { appliesTo } from '../../steps/step-outputs.ts';
import { requireAction, voteBy } from '../actions.ts';
import { derive, inputsOf, outdatedSteps } from '../derive.ts';
import { PRIORITY } from '../../../storage/catalog/outbox.ts';
import { learnFromCorrections } from '../corrections.ts';
import { note, type Draft } from '../draft.ts';
import { requireUnchanged, withTagsAsChanges, editsAfter, type Edit } from '../edit-request.ts';
import { narrowToEdited, changeLiveToo, goLive } from '../live.ts';
import { proceed } from '../proceed.ts';
import { needsNewReview, beginReview } from '../review.ts';
import { dropRejectedProposal } from '../return-to-live.ts';
import { proposesNewFile, hasRejectedProposal } from '../revisions.ts';
import { redo } from '../runs.ts';

/** Applies a person's edit. Edits override every other source, and survive reprocessing and new versions. */
export function edit(draft: Draft, { edit: asked }: { edit: Edit }): void {
  requireAction(draft, 'edit');
  const { caller = ADMIN, config, snapshot } = draft;
  const seesAll = visibilityOf(caller, draft.asset, snapshot, draft.now) === 'whole';
  const shown = (!seesAll && recordAt(draft, snapshot?.arrival)) || newestOf(draft);
  requireExpectedVersion(shown.version, asked);
  requireUnchanged(!seesAll && snapshot ? snapshot.metadata : metadataOf(shown), asked.was);
  const change = withTagsAsChanges(asked, shown);

  revise(draft, Object.keys({ ...change.set, ...change.remove }).concat(change.revert), () => {
    const { asset, version } = newestOf(draft);
    const edited = editsAfter(config, { asset, version }, change);
    if (isSameIn(['edits', 'tagEdits'], asset, { ...asset, ...edited })) return false;
    if (!hasRole(caller, 'approver') && asset.tagEdits !== edited.tagEdits)
      asset.hasNewCorrections = 1;
    // Whoever edits many assets at once has not seen a file that still waits beside the live one.
    const isSeen =
      draft.priority !== PRIORITY.bulk || (snapshot ?? version).arrival === version.arrival;
    if (hasRole(caller, 'approver') && isSeen)
      learnFromCorrections(draft, version, asset.tagEdits, edited.tagEdits);
    const folderWith = (edits: Metadata): string =>
      folderFor(
        config,
        { ...asset, allowedFolders: null },
        version.folder,
        statedFactsOf({ asset: { ...asset, edits }, version }),
      );
    // A caller with no folder limit clears `allowedFolders` only if the edit moves the asset.
    const isRefiled = folderWith(edited.edits) !== folderWith(asset.edits);
    Object.assign(asset, edited, {
      allowedFolders: caller.folders ?? (isRefiled ? null : asset.allowedFolders),
    });
    return true;
  });
}

/** Puts the asset in a folder, where it stays whatever the filing rules say. By default it keeps its name. */
export function move(draft: Draft, { folder, name }: { folder: string; name?: string }): void {
  requireAction(draft, 'edit');
  const { asset, caller = ADMIN } = draft;
  if (!isInside(caller.folders, folder))
    throw new Refusal('forbidden', `${folder} is outside your folders.`);
  revise(draft, [], () => {
    const placement = {
      folder,
      name: name ?? basename(asset.path ?? newestOf(draft).version.name),
    };
    if (isDeepStrictEqual(placement, asset.placement)) return false;
    Object.assign(asset, { placement, allowedFolders: caller.folders });
    return true;
  });
}

/** Follows a folder to its new name. The live and the proposed revision each follow if they are in it. */
export function followFolder(draft: Draft, { from, to }: FolderMove): void {
  const { asset } = draft;
  const renamed = (path: string): string => movedPath({ from, to }, path);
  const follow = (): boolean => {
    const asked = stagesForNewest(draft);
    asset.allowedFolders &&= asset.allowedFolders.map(renamed);
    if (asset.path && isInside([from], asset.path)) {
      asset.placement = {
        folder: dirname(renamed(asset.path)),
        name: basename(asset.path),
        ...(!placementByHand(asset) && { isFromRename: true }),
      };
      // Its sender's limit would keep it from leaving with the folder.
      if (!isInside(asset.allowedFolders, asset.placement.folder))
        asset.allowedFolders = draft.caller?.folders ?? null;
      derive(draft);
    }
    return !needsMoreThan(draft, strictest(asked, newestOf(draft).version.stages));
  };

  const inputs = inputsOf(draft);
  if (draft.snapshot && isInside([from], draft.snapshot.path)) changeLiveToo(draft, follow);
  const { version } = newestOf(draft);
  const before = asset.path;
  const isLive =
    asset.proposedRevision === null &&
    changesFromLive(draft.snapshot, newestOf(draft)).content.length === 0;
  if (!follow()) version.stagesFloor ??= version.stages;
  // Those who are limited to the folder must not lose the asset to a step that is slow, or fails.
  else if (isLive) goLive(draft, { keepsRenditions: true });
  // A step that has failed would fail in the new folder too.
  if (version.status !== 'failed')
    proceed(draft, asset.path === before ? [] : outdatedSteps(draft, inputs));
}

export function placementByHand({ placement }: Pick<Asset, 'placement'>): Asset['placement'] {
  return placement?.isFromRename ? null : placement;
}

/** Whether the caller could give all the approvals that the newest revision needs. */
export function approvesAlone(state: AssetState, config: Config, caller: Caller): boolean {
  const { asset, version } = newestOf(state);
  // Until a version has been reviewed, any rule may turn out to apply.
  const needed = strictest(version.stages ?? stagesOfAnyRule(config.approval), version.stagesFloor);
  return (
    mayApprove(caller, asset, config.access.selfApproval) &&
    tally(needed, [voteBy(caller, 'approve')]).verdict === 'approved'
  );
}

/** `change` alters the newest revision, and returns whether there was anything to alter. */
function revise(draft: Draft, fields: string[], change: () => boolean): void {
  const { asset, config, caller = ADMIN } = draft;
  let inputs = inputsOf(draft);
  // An approver may well mend a rejected file that is on show, in order to reopen it.
  const isCorrection =
    asset.proposedBy === caller.name || (hasRole(caller, 'approver') && proposesNewFile(draft));
  const dropsProposal = hasRejectedProposal(draft) && !isCorrection;
  if (dropsProposal) dropRejectedProposal(draft);
  if (inputs.arrival !== asset.arrival) inputs = inputsOf(draft);

  const isApprover = mayApprove(caller, asset, config.access.selfApproval);
  const newest = newestOf(draft);
  const { version } = newest;
  const before = reviewedContentOf(newest);
  const liveRevision = asset.liveRevision;
  changeLiveToo(draft, () => approveChange(draft, change));
  const isChanged = change();
  if (!isChanged && !dropsProposal && liveRevision === asset.liveRevision) return;

  const changes = changesBetween(before, reviewedContentOf(newest));
  derive(draft);
  if (isChanged) {
    // Approvals stand if the editor could have given them alone, or if what was reviewed is the same.
    // Only an approver may move what is live without a review.
    const stands =
      changes.length === 0
        ? isApprover || version.status !== 'approved'
        : version.status !== 'rejected' && approvesAlone(draft, config, caller);
    const needsPerson = !isApprover || version.stages === null;
    version.stagesFloor = strictest(
      version.stages,
      version.stagesFloor,
      openStages(needsPerson ? 1 : 0),
    );
    if (!stands && needsNewReview(draft)) beginReview(draft, `An edit by ${draft.actor}`);
    if (!isApprover || asset.proposedBy === null) asset.proposedBy = draft.actor;
  }
  if (hasRole(caller, 'approver')) narrowToEdit(draft, fields, changes);
  const isTagged = changes.some(({ field }) => field === 'tags');
  note(draft, 'asset.updated', { fields: isTagged ? [...fields, 'tags'] : fields, changes });
  proceed(draft, outdatedSteps(draft, inputs));
}

/** A licence's end changes the expiry too, without naming it. */
function narrowToEdit(draft: Draft, fields: string[], changes: Change[]): void {
  const metadata = metadataOf(newestOf(draft));
  const edited = [...fields, ...changes.map(({ field }) => field)].map((field) => [
    field,
    fieldValue(metadata, field) ?? null,
  ]);
  narrowToEdited(draft, Object.fromEntries(edited) as Metadata);
}

/**
 * Makes a change, and returns whether the caller's word is enough for it to go live at once. It is not if a custom
 * step or a lookup has yet to see it. Renditions follow once `enrich` has run again, which
 * it does only for the newest file.
 */
function approveChange(draft: Draft, change: () => boolean): boolean {
  const { config, caller = ADMIN } = draft;
  const newest = newestOf(draft);
  const [inputs, before] = [inputsOf(draft), reviewedContentOf(newest)];
  const stepsThatApply = (): string =>
    [...config.customSteps.keys()].filter((it) => appliesTo(config.customSteps, it, newest)).join();
  const applied = stepsThatApply();
  if (!mayApprove(caller, draft.asset, config.access.selfApproval) || !change()) return false;
  const isMove = changesBetween(before, reviewedContentOf(newest)).length === 0;
  derive(draft);
  if (needsMoreThan(draft, newest.version.stages) || stepsThatApply() !== applied) return false;
  if (isMove) return true;
  const outdated = outdatedSteps(draft, inputs);
  const needsAnswer = outdated.some((step) =>
    isBuiltIn(step) ? step === 'lookup' : !waitsForApproval(config.customSteps, step),
  );
  if (needsAnswer || !approvesAlone(draft, config, caller)) return false;
  redo(draft, newest, outdated);
  return true;
}
