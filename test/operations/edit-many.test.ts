import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { editSchema } from '../../src/assets/life-cycle/edit-request.ts';
import { metadataOf } from '../../src/assets/metadata/layers.ts';
import { lockAsset, newestRecord } from '../../src/assets/records/records.ts';
import { act, actionSchema } from '../../src/operations/jobs/actions.ts';
import { finish, happen } from '../support/life-cycle.ts';
import { onEachEngine, receiveText } from '../support/services.ts';

onEachEngine((services) => {
  const withRecord = (id, use) =>
    services.catalog.write(async (tx) =>
      use(await newestRecord(tx.db, await lockAsset(tx, id)), tx),
    );
  const editInJob = (id, edit) => act(services, id, actionSchema.parse({ action: 'edit', edit }));

  /** An asset whose file has been read, and had these fields. */
  async function assetWith(embedded) {
    const { assetId } = await receiveText(services, randomUUID());
    const derived = { processedAt: '2030-01-01T00:00:00.000Z' };
    await finish(services, assetId, 'enrich', { found: { embedded, derived } });
    return assetId;
  }

  test.each([
    [{ keywords: ['a'] }, { set: { Keywords: 'summer' } }, { keywords: ['a', 'summer'] }],
    [{ keywords: 'a, b' }, { set: { keywords: ['B', 'c'] } }, { keywords: ['a', 'b', 'c'] }],
    [{}, { set: { keywords: 'summer' } }, { keywords: ['summer'] }],
    [{ sizes: [1, 2] }, { set: { sizes: '3' } }, { sizes: [1, 2, '3'] }],
    [{ title: 'A', sku: '1' }, { set: { title: 'B', sku: '2' } }, { title: 'B', sku: '2' }],
    [{ focalPoint: [0, 0] }, { set: { focalPoint: '0.1, 1' } }, { focalPoint: '0.1, 1' }],
    [{ keywords: ['a', 'b'] }, { remove: { Keywords: 'A' } }, { keywords: ['b'] }],
    [{ keywords: ['a'] }, { remove: { keywords: ['a'] } }, {}],
    [
      { keywords: ['a'] },
      { set: { keywords: 'b' }, remove: { keywords: 'a' } },
      { keywords: ['b'] },
    ],
    [{ keywords: ['a'] }, { set: { keywords: 'b' }, lists: 'replace' }, { keywords: ['b'] }],
    [{ keywords: ['a'] }, { set: { keywords: null } }, {}],
  ])('a job edits %j with %j to give %j', async (before, edit, after) => {
    const id = await assetWith(before);
    await editInJob(id, edit);
    expect(await withRecord(id, metadataOf)).toEqual({ ...after, processedAt: expect.any(String) });
  });

  test('a list that stays the same is not edited, so it goes on following its source', async () => {
    const id = await assetWith({ keywords: ['a'] });
    await editInJob(id, { set: { keywords: 'A' }, remove: { keywords: 'b', creator: 'Ann' } });
    expect(await withRecord(id, ({ asset }) => asset.edits)).toEqual({});
  });

  test('a list that is reverted in the same edit starts from its source', async () => {
    const id = await assetWith({ keywords: ['a'] });
    await editInJob(id, { set: { keywords: 'b' } });
    await editInJob(id, { set: { keywords: 'c' }, revert: ['keywords'] });
    expect(await withRecord(id, metadataOf)).toMatchObject({ keywords: ['a', 'c'] });
  });

  test("nothing is added to a list before the file's own has been read", async () => {
    const { assetId } = await receiveText(services, randomUUID());
    await expect(editInJob(assetId, { set: { keywords: 'b' } })).rejects.toThrow(/not been read/);
  });

  test('an edit of one asset replaces a list', async () => {
    const id = await assetWith({ keywords: ['a'] });
    await happen(services, id, {
      type: 'edit',
      edit: editSchema.parse({ set: { keywords: 'b' } }),
    });
    expect(await withRecord(id, metadataOf)).toMatchObject({ keywords: ['b'] });
  });
});
