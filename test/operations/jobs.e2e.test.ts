import { beforeAll, describe, expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { describeWithBoth, runSql, sharedBackends } from '../support/backends.ts';
import { recordHistory } from '../support/histories.ts';
import { Instance } from '../support/instance.ts';

const PLANT_FAULT = {
  sqlite: `create trigger fault before update of deleted_at on assets begin select raise(abort, 'a planted fault'); end`,
  postgres: `create function fault() returns trigger language plpgsql as $$ begin raise 'a planted fault'; end $$;
    create trigger fault before update of deleted_at on assets for each row execute function fault()`,
};

describe('on SQLite and disk', () => jobs(() => ({})));
describeWithBoth('on Postgres and S3', () => jobs(sharedBackends));

function jobs(backends) {
  const millrace = new Instance();
  const start = async (request) => (await millrace.post('/jobs', { filter: {}, ...request })).body;
  const jobWhen = ({ id }, check) =>
    millrace.until('the job', async () => {
      const job = await millrace.get(`/jobs/${id}`);
      return check(job) && job;
    });

  /** While processing is paused, the first asset fills the window and the job can get no further. */
  async function stalledJob() {
    const pauses = millrace.worker.output.split('"Paused"').length;
    await millrace.post('/queue/pause');
    await millrace.until(
      'the pause',
      () => millrace.worker.output.split('"Paused"').length > pauses,
    );
    return jobWhen(
      await start({ action: 'reprocess', steps: ['enrich'] }),
      ({ changed }) => changed === 1,
    );
  }

  async function resume() {
    await millrace.post('/queue/resume');
    await millrace.until(
      'the pipeline to empty',
      async () => (await millrace.get('/assets?status=processing')).total === 0,
    );
  }

  beforeAll(async () => {
    await millrace.start({ config: { bulkWindow: 1, sweepEvery: '1s' }, env: await backends() });
    const { body } = await millrace.send({ 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c' });
    for (const asset of body.assets) await millrace.when(asset, 'awaiting_approval');
  });

  test('a job is a workflow with its id, which shows progress and is replaced if terminated', async () => {
    const job = await stalledJob();
    expect(job.workflowId).toContain(job.id);
    expect((await millrace.cli(['jobs'])).stdout).toMatch(/reprocess +running +0 of 3/);
    await millrace.workflowOf(job).terminate();
    const revived = await jobWhen(job, ({ workflowId }) => workflowId !== job.workflowId);
    await resume();
    expect(await (await millrace.startedWorkflowOf(revived)).result()).toEqual({
      state: 'done',
      counts: { total: 3, changed: 3, passedOver: 0, unfinished: 0, failed: 0 },
    });
    await millrace.until(
      'the pipeline to empty',
      async () => (await millrace.get('/assets?status=processing')).total === 0,
    );
  });

  test.each([
    ['the command line', (job) => millrace.cli(['jobs', 'cancel', job.id])],
    ['Temporal', (job) => millrace.workflowOf(job).cancel()],
  ])('a job can be cancelled in %s', async (_, cancel) => {
    const job = await stalledJob();
    await cancel(job);
    await jobWhen(job, ({ state }) => state === 'cancelled');
    await resume();
    await millrace
      .workflowOf(job)
      .result()
      .catch(() => {});
    expect((await millrace.workflowOf(job).describe()).status.name).toBe('CANCELLED');
    await recordHistory('cancelled-job', millrace.workflowOf(job));
    const { code, stdout } = await millrace.cli(['jobs', 'show', job.id, '--wait']);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/cancelled, at 1 of 3/)]);
    expect((await millrace.post(`/jobs/${job.id}/cancel`)).status).toBe(409);
  });

  test('a job that cannot go on fails, with the cause in the command and in Temporal', async () => {
    const { DATABASE_URL: url } = millrace.env;
    if (url) await runSql(url, PLANT_FAULT.postgres);
    else new Database(`${millrace.data}/catalog.db`).exec(PLANT_FAULT.sqlite).close();
    const { code, stdout } = await millrace.cli(['delete', '--all']);
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/failed, at 0 of 3\. a planted fault/),
    ]);
    const [job] = (await millrace.get('/jobs')).items;
    const failure = await millrace
      .workflowOf(job)
      .result()
      .catch((error) => error.cause.cause);
    expect(failure.message).toMatch(/a planted fault \(attempt 6 of 6\)/);
  });
}
