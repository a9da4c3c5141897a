import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Instance } from './instance.ts';
import { Library } from './library.ts';
import { until } from './until.ts';

/**
 * A `Library` that listens on a port and is driven as an `Instance` is, with no server, worker or
 * Temporal. Its work is done only while the test waits for something, or runs a command.
 */
export class ServedLibrary extends Instance {
  library = Object.assign(new Library({ retries: true }), {
    folder: this.folder,
    tokens: { admin: this.token },
    webhookSecret: this.secret,
  });
  #settled = Promise.resolve();

  async start({ config, env } = {}) {
    await super.start({ config, env, roles: [] });
    await this.restart();
    return this;
  }

  /** Opens the library again, with what `configure` last wrote. */
  async restart() {
    const config = JSON.parse(readFileSync(path.join(this.folder, 'millrace.yaml')));
    await this.library.open({ delivery: undefined, ...config }, this.env);
    await this.library.app.listen({ host: '127.0.0.1', port: Number(this.env.MILLRACE_PORT) });
    await this.settle();
  }

  /** Does all the work that is due. Calls take turns, so that several waits can run at once. */
  settle() {
    const work = () => this.library.settle().then(() => this.library.notify());
    return (this.#settled = this.#settled.then(work, work));
  }

  async until(what, check) {
    // `until` would take an error in the work for "not yet".
    await this.settle();
    return until(what, () => this.settle().then(check));
  }

  async cli(args, env) {
    let result;
    const ended = super.cli(args, env).then((it) => (result = it));
    while (!result) await this.settle().then(() => Promise.race([ended, sleep(200)]));
    return result;
  }
}
