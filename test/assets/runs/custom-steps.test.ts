import { beforeAll, expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { stepOf } from '../../support/instance.ts';
import { ServedLibrary } from '../../support/served-library.ts';
import { answers, post, requests, sendingTo, service, withOwnSteps } from './own-steps.ts';

onEachSetUp((environment) => {
  const millrace = new ServedLibrary();
  const { send, requestFor, waitingAt } = sendingTo(millrace);
  beforeAll(async () =>
    millrace.start({ config: withOwnSteps(millrace), env: await environment() }),
  );

  test("a module's crash, endless loop or leak fails only its own asset, and the original is safe", async () => {
    const faults = { crash: /crashed.*ended with 3/, loop: /longer than 4 s/, leak: /`memory`/ };
    const sent = await Promise.all(
      Object.keys(faults).map((fault) =>
        send(`${fault}.txt`, { step: fault === 'loop' ? 'brief' : 'own', fault }),
      ),
    );
    const fine = await send('fine.txt', { step: 'own', credit: 'Studio' });
    for (const [index, cause] of Object.values(faults).entries())
      expect((await millrace.when(sent[index], 'failed')).error).toMatch(cause);
    await millrace.when(fine, 'approved');
    expect(String(await millrace.get(`/assets/${fine.id}/original`))).toBe('fine.txt');
    expect(String(await millrace.get(`/assets/${fine.id}/renditions/note`))).toBe('a note');
    expect((await millrace.get('/assets?failedStep=own')).total).toBe(2);
  });

  test('a step that rejected is asked again on resubmission, and an approver can overrule it', async () => {
    const [mended, overruled] = await Promise.all(
      ['a.txt', 'b.txt'].map((name) => send(name, { step: 'own' })),
    );
    for (const asset of [mended, overruled]) await millrace.when(asset, 'rejected');
    await millrace.request('PATCH', `/api/assets/${mended.id}/metadata`, {
      json: { set: { credit: 'Studio' } },
    });
    await millrace.post(`/assets/${mended.id}/resubmit`);
    await millrace.post(`/assets/${overruled.id}/reopen`);
    for (const asset of [mended, overruled]) await millrace.when(asset, 'awaiting_approval');
  });

  test("an early callback counts, and an older attempt's does not", async () => {
    answers['early.txt'] = async ({ asset, callbackUrl }) => {
      const [first, second] = requests[asset.id];
      if (!second) return [500];
      await post(first.callbackUrl, { reject: 'Stale.' });
      await post(callbackUrl, { metadata: { came: 'early' } });
    };
    const asset = await millrace.when(await send('early.txt', { step: 'remote' }), 'approved');
    expect([asset.metadata.came, stepOf(asset, 'remote').attempts]).toEqual(['early', 2]);
  });

  test('a malformed reply and a rendition that is no file each fail the step', async () => {
    answers['approving.txt'] = () => [200, { approve: true, tags: [3] }];
    answers['page.txt'] = () => [200, { renditions: { cut: { url: `${service.url}/a.png` } } }];
    const [approving, page] = await Promise.all(
      ['approving.txt', 'page.txt'].map((name) => send(name, { step: 'remote' })),
    );
    expect((await millrace.when(approving, 'failed')).error).toMatch(/tags\[0\].*"approve"/);
    expect((await millrace.when(page, 'failed')).error).toMatch(/renditions\.cut.*web page/);
  });

  test('a step after publishing waits out an embargo, and keeps no correction from going live', async () => {
    const sent = await send('embargoed.txt', { step: 'notify', embargoUntil: '2099-01-01' });
    await millrace.when(sent, (it) =>
      it.warnings.some((text) => text.includes('once the asset is published')),
    );
    const edit = (set) =>
      millrace.request('PATCH', `/api/assets/${sent.id}/metadata`, { json: { set } });
    await edit({ embargoUntil: null });
    await millrace.until('the wait', waitingAt('notify'));
    await edit({ title: 'Corrected' });
    await millrace.until(
      'the correction',
      async () => (await millrace.get('/assets?live=true&meta=title:Corrected')).total === 1,
    );
    await post((await requestFor(sent)).callbackUrl, { metadata: { notified: true } });
    await millrace.when(sent, (it) => it.metadata.notified);
  });
});
