import { readdir, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stack } from '../bench/stack.ts';
import { fateOf, NOBODY_DECIDES, numberOf, type Fate } from './fates.ts';
import { hashOf, listAll, type Places } from './gather.ts';
import type { ApiAsset, Ledger } from './record.ts';

/** Senders and approvers who try again until they are answered, and note what they are told. */
export class Clients {
  readonly ledger: Ledger = {
    accepted: {},
    decisions: [],
    approvalsAsked: [],
    takedowns: {},
    mistaken: [],
    firstSeen: {},
    finished: {},
  };
  readonly #stack: Stack;
  readonly #places: Places;
  readonly #images: Buffer[];
  readonly #vendor: string;
  readonly #tokens: Record<string, string> = {};

  constructor(stack: Stack, places: Places, images: Buffer[], vendor: string) {
    this.#stack = stack;
    this.#places = places;
    this.#images = images;
    this.#vendor = vendor;
  }

  /** Adds one approver for each stage. */
  async addApprovers(groups: string[]): Promise<void> {
    const { api } = this.#stack;
    for (const name of groups) {
      await api.call('POST', '/users', { json: { name, role: 'approver', groups: [name] } });
      this.#tokens[name] = (
        await api.call<{ token: string }>('POST', '/tokens', { json: { name } })
      ).token;
    }
  }

  /** By upload or by webhook, twice at once and again later, as senders that timed out would. */
  async send(number: number, againAfterMs: number): Promise<void> {
    const externalId = `asset-${number}`;
    const body = new FormData();
    body.append('externalId', externalId);
    body.append('file', new Blob([this.#images[number] ?? '']), `${externalId}.jpg`);
    const upload = async (): Promise<{ id: string }> => {
      const response = await this.#post('/uploads', body, { 'idempotency-key': externalId });
      return ((await response.json()) as { assets: [ApiAsset] }).assets[0];
    };
    const announce = (): Promise<{ id: string }> =>
      this.#stack.announce(this.#announcementOf(number), externalId);
    const deliver = number % 2 === 0 ? upload : announce;
    const answers = await Promise.all([untilDone(deliver), untilDone(deliver)]);
    await sleep(againAfterMs);
    const ids = new Set([...answers, await untilDone(deliver)].map(({ id }) => id));
    this.#accept(number, [...ids].join(' and '));
  }

  /** Says whether an import began, which it does not while another is running. */
  async importFeed(numbers: number[]): Promise<boolean> {
    await this.#writeFeed(numbers.map((number) => this.#recordOf(number)));
    const { ok } = await untilDone(() => this.#post('/feeds/vendor/imports'));
    if (ok) for (const number of numbers) this.#accept(number, undefined);
    return ok;
  }

  /** Imports a feed that gives `victims` a wrong title and has one record too many, and then undoes that. */
  async importMistakeAndUndo(round: number, victims: ApiAsset[]): Promise<void> {
    const title = `Mistake ${round}`;
    const records = victims.map(({ externalId }) => this.#recordOf(numberOf(externalId)));
    // It is a copy of an asset that nobody decides on, so it stores no file of its own and no hold reaches it.
    const extra = { ...this.#recordOf(NOBODY_DECIDES), id: `mistake${round}-${NOBODY_DECIDES}` };
    const before = await this.#lastImportOnceOver();
    await this.#writeFeed([...records, extra].map((record) => ({ ...record, title })));
    this.ledger.mistaken.push(...victims.map(({ id }) => id));

    let mistake = before;
    while (mistake?.id === before?.id) {
      await untilDone(() => this.#post('/feeds/vendor/imports'));
      mistake = await this.#lastImportOnceOver();
    }
    await untilDone(async () => {
      const route = `/imports/${mistake?.id}`;
      const { api } = this.#stack;
      const { undoJobId } = await api.call<{ undoJobId: string | null }>('GET', route);
      const job = undoJobId && (await api.call<{ state: string }>('GET', `/jobs/${undoJobId}`));
      if (!job) await this.#post(`${route}/undo`, '{}', { 'content-type': 'application/json' });
      if (!job || job.state !== 'done') throw new Error(`Import ${mistake?.id} was not undone.`);
    });
  }

  /** Confirms an import that is held, as a careless operator would. */
  #lastImportOnceOver(): Promise<{ id: string } | undefined> {
    return untilDone(async () => {
      const { items } = await this.#stack.api.call<{ items: { id: string; state: string }[] }>(
        'GET',
        '/imports',
      );
      const [last] = items;
      if (last?.state === 'held') await this.#post(`/imports/${last.id}/confirm`);
      if (last?.state !== 'held' && last?.state !== 'running') return last;
      const queue = await this.#stack.api.call('GET', '/queue');
      throw new Error(`An import never came to an end: ${JSON.stringify({ last, queue })}`);
    });
  }

  async #writeFeed(records: object[]): Promise<void> {
    const file = path.join(this.#stack.folder, 'feed.jsonl');
    const lines = records.map((record) => JSON.stringify(record));
    await untilDone(() => writeFile(`${file}.next`, lines.join('\n')));
    await rename(`${file}.next`, file);
  }

  #recordOf(number: number): Record<'id' | 'filename' | 'url', string> {
    const { externalId: id, name: filename, url } = this.#announcementOf(number);
    return { id, filename, url };
  }

  /** One look at everything: each asset that is ready for it gets the next part of its fate. */
  async review(): Promise<ApiAsset[]> {
    const assets = await untilDone(() => listAll<ApiAsset>(this.#places, '/assets'));
    const { ledger } = this;
    for (const file of await untilDone(() => readdir(this.#places.target, { recursive: true }))) {
      ledger.firstSeen[`/${file}`] ??= ledger.approvalsAsked.length;
    }
    for (const { id, externalId, status, stage, steps } of assets) {
      for (const { name, state, finishedAt } of steps) {
        if (state === 'done' && finishedAt) (ledger.finished[id] ??= {})[name] ??= finishedAt;
      }
      // Doing anything again would hide its loss.
      const isDecided = id in ledger.takedowns || ledger.decisions.some((it) => it.assetId === id);
      if (status === 'awaiting_approval' && !isDecided)
        await this.#decide(id, fateOf(externalId), stage);
      if (status === 'approved' && !ledger.takedowns[id])
        await this.#takeDown(id, fateOf(externalId));
    }
    return assets;
  }

  async #decide(id: string, fate: Fate, stage: string | null): Promise<void> {
    const settle = async (decision: 'approve' | 'reject', as?: string): Promise<void> => {
      if (decision === 'approve') this.ledger.approvalsAsked.push(id);
      if ((await this.#act(id, 'decision', { decision }, as)).ok)
        this.ledger.decisions.push({ assetId: id, decision });
    };
    if (fate === 'left') return;
    if (fate === 'rejected') return settle('reject');
    if (fate === 'contested')
      return void (await Promise.all([settle('approve'), settle('reject')]));
    if (!fate.includes('stage')) return settle('approve');
    if (fate === 'approved in stages' && stage === 'brand') return settle('approve', 'brand');
    // Only brand's approval is noted as asked for, so the checker notices if these get an asset through.
    for (const as of ['legal', undefined])
      await this.#act(id, 'decision', { decision: 'approve' }, as);
  }

  async #takeDown(id: string, fate: Fate): Promise<void> {
    if (fate !== 'withdrawn' && fate !== 'held') return;
    // A withdrawal that is refused has been recorded already, by a request whose answer was lost.
    await this.#act(id, fate === 'held' ? 'hold' : 'withdraw', { reason: 'chaos' });
    this.ledger.takedowns[id] = fate;
  }

  #act(id: string, action: string, json: object, as?: string): Promise<Response> {
    const headers = {
      'content-type': 'application/json',
      ...(as && { authorization: `Bearer ${this.#tokens[as]}` }),
    };
    return untilDone(() => this.#post(`/assets/${id}/${action}`, JSON.stringify(json), headers));
  }

  #announcementOf(number: number): Record<'externalId' | 'name' | 'url', string> {
    const externalId = `asset-${number}`;
    return { externalId, name: `${externalId}.jpg`, url: `${this.#vendor}/files/${number}` };
  }

  #accept(number: number, assetId: string | undefined): void {
    const sha256 = hashOf(this.#images[number] ?? Buffer.alloc(0));
    this.ledger.accepted[`asset-${number}`] = { sha256, assetId };
  }

  async #post(route: string, body?: FormData | string, headers = {}): Promise<Response> {
    const { url, token } = this.#places;
    const response = await fetch(`${url}/api${route}`, {
      method: 'POST',
      body,
      headers: { authorization: `Bearer ${token}`, ...headers },
      signal: AbortSignal.timeout(20_000),
    });
    if (response.status >= 500) throw new Error(await response.text());
    return response;
  }
}

/** Uploads go before imports, so on a slow machine an import can wait for most of the run. */
const LONGEST_WAIT_MS = 900_000;

export async function untilDone<Result>(work: () => Promise<Result>): Promise<Result> {
  for (const deadline = Date.now() + LONGEST_WAIT_MS; ; await sleep(1000)) {
    try {
      return await work();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
