import { Refusal } from '../../../platform/errors.ts';
import type { Logger } from '../../../platform/log.ts';
import type { ModelStatus, PictureQuery } from '../tagger.ts';
import type { LocalConfig } from './config.ts';
import { LocalModel } from './local-model.ts';

export function cannotSearchByText(): Refusal {
  return new Refusal(
    'conflict',
    'Searching by what a picture shows needs a local tagging model, such as the default.',
  );
}

/** The tagging model's text tower, for searches. It loads on first use. */
export class QueryModel {
  readonly #model: LocalModel<void>;

  constructor(config: LocalConfig, log: Logger) {
    this.#model = new LocalModel(config, log, (pool, source, options) =>
      pool.call('loadTextTower', source, options),
    );
  }

  get status(): ModelStatus {
    return this.#model.status;
  }

  /** Throws `ModelUnavailableError` while the model is unavailable. */
  embed(text: string): Promise<PictureQuery> {
    return this.#model.use((pool, options) => pool.call('embedQuery', text, options));
  }

  close(): Promise<void> {
    return this.#model.close();
  }
}
