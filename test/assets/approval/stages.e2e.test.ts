import { beforeAll, expect, test } from '@jest/globals';
import { tagged } from '../../processing/media/reading.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { recordHistory } from '../../support/histories.ts';
import { Instance } from '../../support/instance.ts';
import { startMailbox } from '../../support/mailbox.ts';
import { picture } from '../../support/pictures.ts';

const { smtp, mail } = await startMailbox();
const GROUPS = {
  legal: ['Legal'],
  both: ['legal', 'brand'],
  brand1: ['brand'],
  brand2: ['brand'],
  other: [],
};
const stages = [
  { name: 'legal', group: 'legal' },
  { name: 'brand', group: 'brand', approvers: 2 },
];
const address = (name) => `${name}@example.com`;
let width = 100;
const photo = async (...tags) => tagged(await picture({ width: width++ }), '-XMP:Label=x', ...tags);

onEachSetUp((environment) => {
  const millrace = new Instance();
  const tokens = { admin: millrace.token };

  beforeAll(async () => {
    const notifications = {
      smtp,
      approvers: address('review'),
      escalateTo: address('lead'),
      digestEvery: '100ms',
      remindAfter: '1s',
      escalateAfter: '2s',
    };
    const approval = [{ when: { term: 'People' }, stages }];
    await millrace.start({ config: { approval, notifications }, env: await environment() });
    for (const [name, groups] of Object.entries(GROUPS))
      tokens[name] = await millrace.addUser(address(name), { role: 'approver', groups });
    tokens.agency = await millrace.addUser('agency', { role: 'contributor' });
  });

  const as = (name, method, route, json) =>
    millrace.request(method, `/api${route}`, { token: tokens[name], json });
  const decide = (name, { id }, decision = 'approve', comment) =>
    as(name, 'POST', `/assets/${id}/decision`, { decision, comment });
  const edit = (name, { id }, set) => as(name, 'PATCH', `/assets/${id}/metadata`, { set });
  const queueOf = async (name) =>
    (await as(name, 'GET', '/assets?waitsForMe=true')).body.items.map(({ id }) => id);
  const trailOf = async ({ id }) => (await millrace.get(`/assets/${id}/audit`)).items;

  async function send(name, bytes, route) {
    const headers = { authorization: `Bearer ${tokens.agency}` };
    const { body } = await millrace.send({ [name]: await bytes }, {}, headers, route);
    return millrace.when(route ? body : body.assets[0], 'awaiting_approval');
  }
  const ofPeople = (name, ...tags) => send(name, photo('-XMP:Subject=People', ...tags));

  async function shownInTemporal(asset, stage) {
    const workflow = millrace.workflowOf(asset);
    await millrace.until(
      `the stage ${stage}`,
      async () => (await workflow.query('progress')).stage === stage,
    );
    const [attribute] = (await workflow.describe()).searchAttributes.AssetStage;
    return [attribute, (await workflow.query('__temporal_workflow_metadata')).currentDetails];
  }

  test('stages are decided in order, each by its own group, and nobody counts twice', async () => {
    const asset = await ofPeople('order.jpg');
    expect(asset).toMatchObject({ stage: 'legal', approvalsNeeded: 3 });
    expect(await shownInTemporal(asset, 'legal')).toEqual([
      'legal',
      expect.stringContaining('stage 1 of 2: legal'),
    ]);
    for (const name of ['brand1', 'other', 'admin']) {
      for (const decision of ['approve', 'reject'])
        expect((await decide(name, asset, decision)).status).toBe(403);
    }
    expect([await queueOf('legal'), await queueOf('brand1')]).toEqual([[asset.id], []]);

    expect((await decide('both', asset)).body).toMatchObject({
      stage: 'brand',
      may: { approve: false },
    });
    expect(await shownInTemporal(asset, 'brand')).toEqual([
      'brand',
      expect.stringContaining('stage 2 of 2: brand'),
    ]);
    expect(await Promise.all(['legal', 'both', 'brand1'].map(queueOf))).toEqual([
      [],
      [],
      [asset.id],
    ]);
    await decide('both', asset);
    expect((await decide('brand1', asset)).body.status).toBe('awaiting_approval');
    expect((await millrace.cli(['status', '--stage', 'brand'])).stdout).toContain(
      '(brand, 1 of 2)',
    );

    expect((await decide('brand2', asset)).body).toMatchObject({ status: 'approved', stage: null });
    const workflow = millrace.workflowOf(asset);
    expect(await workflow.result()).toBe('approved');
    expect((await workflow.describe()).searchAttributes.AssetStage?.[0] ?? null).toBeNull();
    await recordHistory('stages', workflow);
  });

  test("a signal with a proof decides its owner's stage", async () => {
    const asset = await ofPeople('signals.jpg');
    for (const name of ['brand1', 'legal']) {
      const { approver, proof } = (await as(name, 'POST', `/assets/${asset.id}/proof`)).body;
      await millrace.workflowOf(asset).signal('decide', { decision: 'approve', approver, proof });
    }
    expect((await shownInTemporal(asset, 'brand'))[0]).toBe('brand');
    expect((await millrace.get(`/assets/${asset.id}`)).decisions).toMatchObject([
      { verified: true },
    ]);
    const ignored = (await trailOf(asset)).find(({ type }) => type === 'signal_ignored');
    expect(ignored.summary).toContain('only the group legal');
  });

  test("reminders and escalation go to the stage's group", async () => {
    const asset = await ofPeople('reminded.jpg');
    const recipients = (subject, stage) =>
      millrace.until(`${subject} at ${stage}`, () =>
        mail
          .find(
            (it) =>
              it.subject.startsWith(subject) &&
              it.text.includes(`${asset.path}, at the stage ${stage}\n${millrace.url}`),
          )
          ?.to.value.map((to) => to.address),
      );
    expect(await recipients('Still waiting', 'legal')).toEqual(['both', 'legal'].map(address));
    await decide('legal', asset);
    expect(await recipients('Waiting', 'brand')).toEqual(['both', 'brand1', 'brand2'].map(address));
    expect(await recipients('Overdue', 'brand')).toEqual(
      ['both', 'brand1', 'brand2', 'lead'].map(address),
    );
  });

  test('a move keeps the approvals so far, and an edit voids them and says so', async () => {
    const asset = await ofPeople('moved.jpg');
    await decide('legal', asset);
    const headers = { 'x-destination': '/api/assets/elsewhere/moved.jpg' };
    expect((await millrace.request('MOVE', `/api/assets${asset.path}`, { headers })).status).toBe(
      201,
    );
    expect(await millrace.when(asset, 'awaiting_approval')).toMatchObject({
      path: '/elsewhere/moved.jpg',
      stage: 'brand',
      warnings: [],
    });

    await edit('agency', asset, { title: 'New' });
    expect(await millrace.when(asset, 'awaiting_approval')).toMatchObject({
      stage: 'legal',
      decisions: [],
      warnings: [
        expect.stringContaining('An edit by agency voided the approval by legal@example.com'),
      ],
    });
  });

  test('a stripped new version inherits its description and rights, and needs no less approval', async () => {
    const asset = await ofPeople(
      'retouched.jpg',
      '-XMP:Rights=Studio',
      '-XMP:Title=Team',
      '-EXIF:Make=Camera',
    );
    for (const name of ['legal', 'brand1', 'brand2']) await decide(name, asset);
    const versions = `/api/assets/${asset.id}/versions`;
    const second = await send('retouched.jpg', photo(), versions);
    expect(second).toMatchObject({
      version: 2,
      stage: 'legal',
      terms: ['People'],
      metadata: { copyright: 'Studio', title: 'Team' },
    });
    expect(second.metadata.cameraMake).toBeUndefined();
    expect((await millrace.get(`/assets/${asset.id}/metadata`)).items).toContainEqual({
      field: 'copyright',
      value: 'Studio',
      source: 'carried',
    });

    for (const version of [3, 4]) {
      const next = await send(
        'retouched.jpg',
        photo('-XMP:Subject=Boat', '-XMP:Title=Boat'),
        versions,
      );
      expect(next).toMatchObject({
        version,
        approvalsNeeded: 3,
        metadata: { copyright: 'Studio', keywords: ['Boat'] },
      });
    }
    expect((await millrace.get(`/assets/${asset.id}/changes`)).items).toContainEqual({
      field: 'title',
      from: 'Team',
      to: 'Boat',
    });
  });

  test('the sender mends a rejected asset and sends it back, to the same stages', async () => {
    const asset = await ofPeople('mended.jpg');
    const resubmit = () =>
      as('agency', 'POST', `/assets/${asset.id}/resubmit`, { comment: 'Added' });
    expect((await resubmit()).status).toBe(409);
    await decide('legal', asset, 'reject', 'Add the copyright line');
    expect(
      (await edit('agency', asset, { copyright: 'Studio', keywords: null })).body,
    ).toMatchObject({ status: 'rejected', may: { resubmit: true } });
    expect((await resubmit()).status).toBe(202);
    expect(await millrace.when(asset, 'awaiting_approval')).toMatchObject({
      stage: 'legal',
      terms: [],
      metadata: { copyright: 'Studio' },
    });
    expect(await trailOf(asset)).toContainEqual(
      expect.objectContaining({ type: 'resubmitted', actor: 'agency', summary: 'Added' }),
    );
  });

  test('an edit before the first review neither avoids a stage nor adds one', async () => {
    await millrace.post('/queue/pause');
    await millrace.until('the pause', () => millrace.worker.output.includes('Paused'));
    const [plain, people] = [
      await millrace.upload('plain.jpg', photo()),
      await millrace.upload('people.jpg', photo('-XMP:Subject=People')),
    ];
    for (const asset of [plain, people]) await edit('admin', asset, { keywords: null });
    await millrace.post('/queue/resume');
    expect((await millrace.when(plain, 'awaiting_approval')).stage).toBe('approval');
    expect(await millrace.when(people, 'awaiting_approval')).toMatchObject({
      stage: 'legal',
      terms: [],
    });
  });

  test('only an admin gets the link to Temporal', async () => {
    const { id, workflowUrl } = await send('linked.jpg', photo());
    expect(workflowUrl).toContain('/workflows/');
    for (const name of ['agency', 'legal'])
      expect((await as(name, 'GET', `/assets/${id}`)).body.workflowUrl).toBeNull();
  });

  test('a rule about a term that the taxonomy lacks stops the start', async () => {
    millrace.configure({ approval: [{ when: { term: ['People', 'Persons'] }, approvers: 2 }] });
    for (const role of ['server', 'worker'])
      expect(await millrace.cli([role])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('no term "Persons"'),
      });
  });
});
