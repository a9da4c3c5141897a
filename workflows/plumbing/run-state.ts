import { setHandler, upsertSearchAttributes } from '@temporalio/workflow';
import {
  progress,
  searchAttributes,
  type ReviewStage,
  type Run,
  type RunStatus,
  type Standing,
} from '../contract.ts';
import { Details } from './details.ts';

/** How a run stands, as the catalog last reported it. Queries and search attributes show this. */
export class RunState {
  readonly run: Run;
  readonly details = new Details();
  readonly finished: string[] = [];
  status: RunStatus = 'processing';
  step: string | null = null;
  /** The stages of approval, once the `approve` step has found them. Most rules have only this one. */
  stages: Pick<ReviewStage, 'name' | 'group'>[] = [{ name: 'approval', group: null }];
  stageIndex = 0;
  #stageAttribute: string | null = null;

  constructor(run: Run) {
    this.run = run;
    setHandler(progress, () => ({
      status: this.status,
      step: this.step,
      stage:
        this.status === 'awaiting_approval' ? (this.stages[this.stageIndex]?.name ?? null) : null,
      finished: this.finished,
    }));
  }

  get isOver(): boolean {
    return this.status !== 'processing' && this.status !== 'awaiting_approval';
  }

  /** Updates the status. It never moves backwards, even if activity results arrive out of order. */
  advance(standing: Standing): void {
    const longForm: Exclude<Standing, RunStatus> =
      typeof standing === 'string' ? { status: standing, assetStatus: standing } : standing;
    const { status, assetStatus, stages, index = 0 } = longForm;
    const isKnown = status === this.status && index <= this.stageIndex;
    if (this.isOver || status === 'processing' || isKnown) return;

    this.status = status;
    if (stages) [this.stages, this.stageIndex] = [stages, index];
    const stage = stages?.[index]?.name ?? null;
    upsertSearchAttributes([
      { key: searchAttributes.status, value: assetStatus },
      ...(stage === this.#stageAttribute ? [] : [{ key: searchAttributes.stage, value: stage }]),
    ]);
    this.#stageAttribute = stage;
    if (status === 'approved' || status === 'rejected') this.finished.push('approve');
    if (this.isOver) {
      if (status !== 'failed') this.step = null;
      this.details.show(`Ended: ${status}`);
    }
  }
}
