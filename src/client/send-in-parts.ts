import type { Accepted } from '../http/replies.ts';
import type { Initiated } from '../http/routes/direct-upload.ts';
import { withRetries } from './with-retries.ts';

// The hub runs this file in browsers, so it imports nothing from Node.

/** A larger file is sent in parts, so that a broken connection loses only one part. */
export const LARGEST_WHOLE_FILE = 32 * 2 ** 20;

type Fields = Record<string, string | undefined>;

/** Each request throws an `UnreachableError` if another try may work. */
export interface Transport {
  post<Reply>(route: string, form: URLSearchParams): Promise<Reply>;
  /** Sends the file's bytes from `start` up to, but not including, `end`. */
  put(url: string, start: number, end: number): Promise<void>;
  /** Has the parts go through Millrace, even where they could go straight to a bucket. */
  viaServer?: true;
}

/** One file's way through the direct upload protocol. After a failure, a call resumes where it stopped. */
export class UploadInParts {
  readonly #file: { name: string; size: number };
  readonly #transport: Transport;
  #initiated: Initiated | undefined;
  #partsSent = 0;

  constructor(file: { name: string; size: number }, transport: Transport) {
    this.#file = file;
    this.#transport = transport;
  }

  /** `onBytes` is told the size of each part, also of those that an earlier call sent. */
  async sendParts(onBytes: (bytes: number) => void): Promise<void> {
    const { uploadURIs, maxPartSize } = (await this.#initiate()).files[0]!;
    for (const [index, url] of uploadURIs.entries()) {
      const start = index * maxPartSize;
      const end = Math.min(start + maxPartSize, this.#file.size);
      if (index >= this.#partsSent) {
        await retried(() => this.#transport.put(url, start, end));
        this.#partsSent++;
      }
      onBytes(end - start);
    }
  }

  async complete(fields: Fields): Promise<Accepted> {
    const { completeURI, files } = await this.#initiate();
    return this.#post(completeURI, { ...fields, uploadToken: files[0]?.uploadToken });
  }

  async #initiate(): Promise<Initiated> {
    return (this.#initiated ??= await this.#post<Initiated>('/content/dam.initiateUpload.json', {
      fileName: this.#file.name,
      fileSize: String(this.#file.size),
      viaServer: this.#transport.viaServer && 'true',
    }));
  }

  #post<Reply>(route: string, fields: Fields): Promise<Reply> {
    const form = new URLSearchParams({ byRules: 'true' });
    for (const [name, value] of Object.entries(fields))
      if (value !== undefined) form.set(name, value);
    return retried(() => this.#transport.post<Reply>(route, form));
  }
}

function retried<Reply>(send: () => Promise<Reply>): Promise<Reply> {
  return withRetries(() => {}, send);
}
