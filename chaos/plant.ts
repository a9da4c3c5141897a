import { CHECKS, type Kind } from './check.ts';
import type { Evidence, Ledger } from './record.ts';

/** `victim` is an asset whose approval was acknowledged. */
type Plant = (evidence: Evidence, victim: Evidence['assets'][number], ledger: Ledger) => unknown;

const PLANTS: Record<Kind, Plant> = {
  lost: ({ assets }, victim) => assets.splice(assets.indexOf(victim), 1),
  stuck: (_, victim) => (victim.status = 'processing'),
  doubled: ({ assets }, victim) => assets.push({ ...victim, id: 'twin' }),
  altered: (_, victim) => (victim.originalHash = 'other bytes'),
  repeatedStep: ({ completed }, victim) => completed[victim.id]?.push('enrich'),
  lostDecision: (_, victim) => (victim.status = 'awaiting_approval'),
  lostTakedown: (_, victim, { takedowns }) => (takedowns[victim.id] = 'withdrawn'),
  notUndone: (_, victim) => (victim.metadata.title = 'Mistake 1'),
  stillOut: ({ assets, published }) => {
    const held = assets.find(({ status }) => status === 'held');
    if (held) Object.assign(published.at(-1) ?? {}, { [held.path]: held.originalHash });
  },
  unaskedApproval: (_, victim, ledger) =>
    (ledger.approvalsAsked = ledger.approvalsAsked.filter((id) => id !== victim.id)),
  leaked: (_, victim, { firstSeen }) => (firstSeen[victim.path] = 0),
  wronglyPublished: (_, victim) => (victim.status = 'rejected'),
  unpublished: ({ published }, victim) => delete published[0]?.[victim.path],
  missingEvent: (evidence, victim) =>
    (evidence.received = evidence.received.filter(({ subject }) => subject !== victim.id)),
  lostStepResult: (_, victim) => delete victim.metadata.byService,
  lostFile: (_, victim) => victim.renditionHashes.push('a download that failed'),
  orphanedFile: ({ stored }) => (stored['left.partial'] = 'half a file'),
};

/** Plants each kind of fault in a copy of a clean run's evidence, and names those that go unnoticed. */
export function blindSpots(told: Ledger, clean: Evidence): Kind[] {
  const approval = told.decisions.find(
    ({ assetId, decision }) => decision === 'approve' && !told.takedowns[assetId],
  );
  return (Object.keys(PLANTS) as Kind[]).filter((kind) => {
    const [ledger, evidence] = [structuredClone(told), structuredClone(clean)];
    const victim = evidence.assets.find(({ id }) => id === approval?.assetId);
    if (!victim) throw new Error('Nothing was approved, so the run shows nothing.');
    PLANTS[kind](evidence, victim, ledger);
    return CHECKS[kind](ledger, evidence).length === 0;
  });
}
