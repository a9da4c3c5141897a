import { createHash } from 'node:crypto';
import { mkdtemp, rmdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import sharp from 'sharp';
import { Stack } from '../bench/stack.ts';
import { embeddedBackends, removableFolder, sharedBackends, type Faults } from './backends.ts';
import { findings } from './check.ts';
import { Clients, untilDone } from './clients.ts';
import { mountDisk, sharedDisk } from './disk.ts';
import { fateOf, hasStages, numberOf } from './fates.ts';
import { gateTo } from './gate.ts';
import { gather, type Places } from './gather.ts';
import { startNeighbours } from './neighbours.ts';
import { blindSpots } from './plant.ts';
import { runProcesses } from './processes.ts';
import type { ApiAsset, Ledger } from './record.ts';

/** Once the faults are over, how long nothing may change before what is unfinished counts as stuck. */
const PATIENCE_MS = 240_000;
/** Assets start to arrive up to this long before a fault, and go on arriving during it. */
const LEAD_MS = 1500;
/** How many rounds of faults may pass before the imports of the first have ended. */
const ROUNDS_AHEAD = 6;
const FAULTS_A_MISTAKE = 10;
const GROUPS = ['legal', 'brand'];

const options = new Command('npm run chaos --')
  .option('--assets <count>', 'how many arrive', Number, 500)
  .option('--faults <count>', 'how many happen meanwhile', Number, 50)
  .option('--seed <text>', 'decides their order and lengths', '1')
  .option('--shared', 'on Postgres and S3, at TEST_DATABASE_URL and TEST_S3_ENDPOINT')
  // `start.ts` adds this when it has given the run a mount namespace.
  .addOption(new Option('--own-disk').hideHelp())
  .parse()
  .opts<{ assets: number; faults: number; seed: string; shared?: true; ownDisk?: true }>();

/** From 0 to 1, and the same for the same seed and question. */
const draw = (question: string): number =>
  createHash('sha256').update(`${options.seed} ${question}`).digest().readUInt32BE() / 2 ** 32;

function imageOf(number: number): Promise<Buffer> {
  const background = { r: (number * 8) % 256, g: (number >> 5) % 256, b: 128 };
  const create = { width: 320 + number, height: 240, channels: 3, background } as const;
  return sharp({ create }).jpeg().toBuffer();
}

/** Every kind in turn, shuffled anew for each round. */
function faultAt(index: number, faults: Faults): string {
  const names = Object.keys(faults);
  const round = Math.floor(index / names.length);
  names.sort((one, other) => draw(`${round} ${one}`) - draw(`${round} ${other}`));
  return names[index % names.length] ?? '';
}

function hasSettled(
  { id, externalId, status, stage, steps }: ApiAsset,
  { takedowns }: Ledger,
): boolean {
  const fate = fateOf(externalId);
  if (fate === 'left at a stage') return stage === 'brand';
  if (fate === 'held') return status === 'held';
  if (status === 'approved')
    return fate !== 'withdrawn' && ['done', 'failed'].includes(steps.at(-1)?.state ?? '');
  return status === 'awaiting_approval'
    ? fate === 'left' || (fate === 'withdrawn' && id in takedowns)
    : status !== 'processing';
}

const numbers = Array.from({ length: options.assets }, (_, number) => number);
const images = await Promise.all(numbers.map(imageOf));
const mountPoint = await mkdtemp(path.join(tmpdir(), 'millrace-chaos-'));
// As by default, one disk holds the blobs, the catalog and Temporal's database. The target too.
const {
  folder,
  fill: fillDisk,
  unmount,
} = await (options.ownDisk ? mountDisk : sharedDisk)(mountPoint);
const backends = options.shared ? await sharedBackends() : await embeddedBackends(folder);
const { url: vendor, received } = await startNeighbours(images);
const [tagger, subscriber] = [await gateTo(vendor), await gateTo(vendor)];
const unmountTarget = await removableFolder(path.join(folder, 'site'));

const { bucketTarget } = backends;
const staged = numbers.map((number) => `asset-${number}`).filter(hasStages);
const config = {
  fetch: { allowHosts: ['127.0.0.1'] },
  feeds: { vendor: { sources: ['feed.jsonl'] } },
  tagging: { type: 'openai', url: `${tagger.url}/v1`, model: 'stand-in', timeout: '3s' },
  events: { all: { url: `${subscriber.url}/events`, secret: 'whsec_Y2hhb3M=', timeout: '3s' } },
  customSteps: {
    check: { after: 'enrich', module: fileURLToPath(new URL('step-module.js', import.meta.url)) },
    cutout: {
      after: 'tag',
      url: `${tagger.url}/step`,
      secret: 'whsec_Y2hhb3M=',
      timeout: '3s',
      retries: 20,
    },
  },
  approval: [
    {
      when: { name: staged.map((id) => `${id}.jpg`) },
      stages: GROUPS.map((name) => ({ name, group: name })),
    },
  ],
  publish: {
    site: { type: 'folder', path: 'site', json: false },
    ...(bucketTarget && { bucket: { type: 's3', bucket: bucketTarget.name, json: false } }),
  },
};
const stack = await Stack.start(config, { folder, env: backends.env });
const { faults: processFaults, revive } = runProcesses(stack);
const reviving = setInterval(revive, 1000);
const faults: Faults = {
  ...processFaults,
  ...backends.faults,
  failTagger: tagger.fail,
  hangTagger: tagger.hang,
  failSubscriber: subscriber.fail,
  hangSubscriber: subscriber.hang,
  unmountTarget,
  ...(fillDisk && { fillDisk }),
};
const places: Places = {
  url: stack.url,
  token: stack.settings.MILLRACE_ADMIN_TOKEN ?? '',
  temporalAddress: `127.0.0.1:${stack.settings.MILLRACE_TEMPORAL_PORT}`,
  target: path.join(folder, 'site.real'),
  readBucketTarget: bucketTarget?.read,
  readStorage: backends.readStorage,
  received,
};

/**
 * Each fault comes with its share of the assets, and a round of decisions. A third of the assets
 * come by a feed, which grows and is imported again, and now and then has a mistake that is undone.
 */
async function wreakHavoc(clients: Clients): Promise<void> {
  const [fed, sent] = [numbers.filter((it) => it % 3 === 0), numbers.filter((it) => it % 3 !== 0)];
  const sending: Promise<unknown>[] = [];
  let reviewing: Promise<ApiAsset[]> = Promise.resolve([]);
  let importing: Promise<unknown> = Promise.resolve();
  const rounds: Promise<unknown>[] = [];
  for (let index = 0; index < options.faults; index++) {
    // On a slow machine the faults would be over before the first import, and none would strike an undo.
    await rounds.at(-ROUNDS_AHEAD);
    // A fault would go unnoticed by a server that is still starting.
    await untilDone(() => stack.api.call('GET', '/imports'));
    const [name, ms] = [faultAt(index, faults), 1000 + 4000 * draw(`length ${index}`)];
    for (const number of sent.filter((_, place) => place % options.faults === index)) {
      const arrival = sleep((LEAD_MS + ms) * draw(`arrival ${number}`));
      sending.push(arrival.then(() => clients.send(number, 20_000 * draw(`again ${number}`))));
    }
    const listed = fed.slice(0, Math.ceil((fed.length * (index + 1)) / options.faults));
    importing = importing.then(() => clients.importFeed(listed));
    if (index % FAULTS_A_MISTAKE === FAULTS_A_MISTAKE - 2)
      importing = importing.then(async () => {
        const assets = await (reviewing = reviewing.then(() => clients.review()));
        // An undo takes back decisions on what the import changed, so it changes only what is settled.
        const victims = assets.filter(
          (it) => fed.includes(numberOf(it.externalId)) && hasSettled(it, clients.ledger),
        );
        await clients.importMistakeAndUndo(index, victims);
      });
    rounds.push(importing);
    reviewing = reviewing.then(() => clients.review());
    await sleep(LEAD_MS * draw(`pause ${index}`));
    console.log(`${index + 1}. ${name}`);
    await faults[name]?.(ms);
  }
  await Promise.all([...sending, reviewing, importing]);
  await untilDone(async () => {
    if (!(await clients.importFeed(fed))) throw new Error('An import never came to an end.');
  });
}

/** Gives what is still wrong once all has come to rest, or nothing moves any more. */
async function settle(clients: Clients): Promise<string[]> {
  for (let last = { state: '', changedAt: 0 }; ; await sleep(3000)) {
    const assets = await clients.review();
    const finished = assets.map(
      ({ steps }) => steps.filter(({ state }) => state === 'done').length,
    );
    const state = `${finished.join()} ${new Set(received.map(({ id }) => id)).size}`;
    if (state !== last.state) last = { state, changedAt: Date.now() };
    const isLate = Date.now() - last.changedAt > PATIENCE_MS;
    const areSettled = assets.every((it) => hasSettled(it, clients.ledger));
    if (!isLate && (assets.length < options.assets || !areSettled)) continue;
    // What dead processes left half written is cleared by housekeeping after a day. This makes it that day.
    await backends.runSql("update reservations set expires_at = '2000-01-01'");
    await backends.runSql(`insert into outbox (workflow_id, message, priority, due_at)
      values ('housekeeping', '{"kind":"housekeeping"}', 2, '')`);
    // Housekeeping may remove a file between its listing and its reading.
    const evidence = await untilDone(() => gather(places));
    const wrong = findings(clients.ledger, evidence);
    if (wrong.length === 0)
      return blindSpots(clients.ledger, evidence).map(
        (kind) => `A planted fault was missed: ${kind}`,
      );
    if (isLate) return wrong;
    console.log(`Waiting for ${wrong.length}, such as ${wrong[0]}`);
  }
}

async function cleanUp(): Promise<void> {
  clearInterval(reviving);
  await stack.stop();
  await unmount();
  await rmdir(mountPoint);
}
process.once('SIGTERM', () => void cleanUp().finally(() => process.exit(1)));

try {
  const clients = new Clients(stack, places, images, vendor);
  await clients.addApprovers(GROUPS);
  await wreakHavoc(clients);
  const wrong = await settle(clients);
  const steps = (await clients.review()).flatMap((asset) => asset.steps);
  const retried = steps.filter(({ attempts }) => attempts > 1).length;
  if (retried === 0) wrong.push('No fault interrupted a step, so the run shows nothing.');
  const { decisions, takedowns, mistaken } = clients.ledger;
  const summary = `${options.assets} assets, ${options.faults} faults${fillDisk ? '' : ' (no full disk)'}, ${retried} steps retried, ${decisions.length} decisions, ${Object.keys(takedowns).length} takedowns, ${mistaken.length} changes undone`;
  console.log([...wrong, `${summary}: ${wrong.length} findings.`].join('\n'));
  process.exitCode = wrong.length === 0 ? 0 : 1;
} finally {
  await cleanUp();
}
