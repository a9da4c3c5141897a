import { expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { ServedLibrary } from '../../support/served-library.ts';
import { photo, withTwoStages } from './two-stages.ts';

onEachSetUp((environment) => {
  const millrace = new ServedLibrary();
  const { as, decide, edit, trailOf, send, ofPeople } = withTwoStages(millrace, environment);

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
    const [plain, people] = [
      await millrace.upload('plain.jpg', photo()),
      await millrace.upload('people.jpg', photo('-XMP:Subject=People')),
    ];
    for (const asset of [plain, people]) await edit('admin', asset, { keywords: null });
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
});
