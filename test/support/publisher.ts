import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { asyncLocalStorage } from '@temporalio/activity';
import { publish } from '../../activities/publish.ts';
import { createTarget } from '../../activities/plumbing/worker-services.ts';
import { placeHold } from '../../src/assets/holds/holds.ts';
import { auditTrail } from '../../src/assets/views/audit.ts';
import { checkHealth } from '../../src/operations/health.ts';
import { act } from '../../src/operations/jobs/actions.ts';
import { checkTargets } from '../../src/operations/maintenance/verify-targets.ts';
import { addJournalCursors, relayJournal } from '../../src/outlets/events/relay.ts';
import { publishConfigSchema } from '../../src/outlets/publishing/config.ts';
import { followTargetSettings } from '../../src/outlets/publishing/former-targets.ts';
import { startDuePublications } from '../../src/outlets/publishing/start-due.ts';
import { noteSilentRemovals } from '../../src/outlets/publishing/still-public.ts';
import { AWS_SETTINGS, newBucket, testS3 } from './backends.ts';
import { happen, reachReview } from './life-cycle.ts';
import { scratchFolder } from './scratch.ts';
import { receiveText } from './services.ts';

if (AWS_SETTINGS.AWS_ENDPOINT_URL_S3) Object.assign(process.env, AWS_SETTINGS);

/** Publishes from a real catalog to real targets, and takes the place of the loops and Temporal. */
export class Publisher {
  /** Does what a process does when it starts with these targets. */
  static async start(services, targets, author) {
    const config = { ...services.config, publish: publishConfigSchema('/').parse(targets) };
    const publisher = new Publisher();
    const publicFiles = { original: async (asset) => asset, asTheyLeave: async (views) => views };
    publisher.services = { ...services, config, publicFiles, targets: new Map() };
    for (const [name, target] of config.publish)
      publisher.services.targets.set(name, await createTarget(target, author));
    await followTargetSettings(publisher.services);
    await addJournalCursors(publisher.services);
    return publisher;
  }

  /** Takes in a file and files it, without approving it. */
  async receive(at) {
    const { assetId } = await receiveText(this.services, `the text of ${at}`);
    await this.#move(assetId, at);
    return assetId;
  }

  #move(id, at) {
    const { dir: folder, base: name } = path.posix.parse(at);
    return happen(this.services, id, { type: 'move', folder, name });
  }

  /** With a path, the asset is moved there first. */
  async approve(id, at) {
    if (at) await this.#move(id, at);
    const { asset } = await reachReview(this.services, id);
    const vote = { decision: 'approve', approver: 'test', route: 'api', groups: [], comment: null };
    if (asset.status === 'awaiting_approval')
      await happen(this.services, id, { type: 'decide', vote });
    await this.settle();
    return id;
  }

  async publish(at) {
    return this.approve(await this.receive(at));
  }

  async hold(id) {
    await this.services.catalog.write((tx) => placeHold(tx, this.services, id, 'A claim'));
    await this.settle();
  }

  async act(id, action) {
    await act(this.services, id, { action });
    await this.settle();
  }

  /** Gives each publication that is due one attempt. */
  async settle() {
    const { services } = this;
    while (await relayJournal(services));
    while (await startDuePublications(services));
    const rows = services.catalog.db.selectFrom('publications').selectAll();
    const context = { cancellationSignal: new AbortController().signal, info: {} };
    for (const { target, assetId, run } of await rows.where('state', '=', 'started').execute()) {
      if (!services.targets.has(target)) continue;
      const attempt = () => publish(services, { target, assetId, number: run });
      const ignoreReported = (error) => {
        if (error.name !== 'ApplicationFailure') throw error;
      };
      while ((await asyncLocalStorage.run(context, attempt).catch(ignoreReported)) === 'more');
    }
    await noteSilentRemovals(services);
  }

  async trail(id) {
    return (await auditTrail(this.services.catalog.db, id)).items.map(({ type }) => type);
  }

  async health(name) {
    return (await checkHealth(this.services, undefined, [name])).checks[0];
  }

  async problems() {
    const report = { problems: [], notes: [] };
    await checkTargets(this.services, false, report);
    return report.problems;
  }
}

/** An empty place for a target, with ways to change its files as another program would. */
export function newFolderSite() {
  const root = path.join(scratchFolder(), 'out');
  return {
    settings: { type: 'folder', path: root },
    read: (at) => (existsSync(root + at) ? readFileSync(root + at, 'utf8') : undefined),
    write(at, text) {
      mkdirSync(path.dirname(root + at), { recursive: true });
      writeFileSync(root + at, text);
    },
    remove: (at) => rmSync(root + at),
  };
}

export async function newBucketSite() {
  const [Bucket, client] = [await newBucket(), testS3()];
  const get = (at) => client.send(new GetObjectCommand({ Bucket, Key: `out${at}` }));
  return {
    settings: { type: 's3', bucket: Bucket, prefix: 'out' },
    get,
    read: (at) =>
      get(at).then(
        ({ Body }) => Body.transformToString(),
        (error) => (error.name === 'NoSuchKey' ? undefined : Promise.reject(error)),
      ),
    write: (at, Body) => client.send(new PutObjectCommand({ Bucket, Key: `out${at}`, Body })),
    remove: (at) => client.send(new DeleteObjectCommand({ Bucket, Key: `out${at}` })),
  };
}

/** The kind of target that goes with a set-up: a folder beside SQLite, and a bucket beside Postgres. */
export function newSiteFor({ settings }) {
  return settings.MILLRACE_STORAGE ? newBucketSite() : newFolderSite();
}
