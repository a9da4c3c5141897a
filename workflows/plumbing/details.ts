import { setCurrentDetails } from '@temporalio/workflow';

const NOTES_SHOWN = 5;

/** What the Web UI shows as the workflow's current details. */
export class Details {
  readonly #notes: string[] = [];
  #text = '';

  show(text: string): void {
    this.#text = text;
    setCurrentDetails([text, ...this.#notes.slice(-NOTES_SHOWN)].join('\n\n'));
  }

  /** Adds a line that stays below whatever is shown. */
  note(text: string): void {
    this.#notes.push(text);
    this.show(this.#text);
  }
}
