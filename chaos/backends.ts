import { randomUUID } from 'node:crypto';
import { mkdir, rename, symlink } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { paginateListObjectsV2, S3 } from '@aws-sdk/client-s3';
import Database from 'better-sqlite3';
import pg from 'pg';
import { gateTo } from './gate.ts';
import { hashFolder, hashOf } from './gather.ts';

export type Faults = Record<string, (ms: number) => unknown>;

/** The catalog and storage of a run, and the ways to break them. */
export interface Backends {
  env: Record<string, string>;
  faults: Faults;
  runSql(statement: string): unknown;
  readStorage: () => Promise<Record<string, string>>;
}

/** Makes `link` lead to a folder, and gives the fault of it being unmounted for a while. */
export async function removableFolder(link: string): Promise<(ms: number) => Promise<void>> {
  async function pointAt(place: string): Promise<void> {
    await symlink(place, `${link}.next`);
    await rename(`${link}.next`, link);
  }
  await mkdir(`${link}.real`);
  await pointAt(`${link}.real`);
  return async (ms) => {
    await pointAt('/dev/null');
    await sleep(ms);
    await pointAt(`${link}.real`);
  };
}

export async function embeddedBackends(folder: string): Promise<Backends> {
  const open = (): Database.Database => new Database(path.join(folder, 'catalog.db'));
  async function lockCatalog(ms: number): Promise<void> {
    const db = open().exec('begin immediate');
    await sleep(ms);
    db.close();
  }
  return {
    env: {},
    faults: { lockCatalog, unmountStorage: await removableFolder(path.join(folder, 'blobs')) },
    runSql: (statement) => open().exec(statement).close(),
    readStorage: () => hashFolder(path.join(folder, 'blobs.real')),
  };
}

/** In a new database and a new bucket of the throwaway servers that the tests use. */
export async function sharedBackends(): Promise<Backends> {
  const { TEST_DATABASE_URL: server, TEST_S3_ENDPOINT: endpoint } = process.env;
  if (!server || !endpoint) throw new Error('Set TEST_DATABASE_URL and TEST_S3_ENDPOINT.');
  const name = `chaos${randomUUID().slice(0, 8)}`;
  const database = Object.assign(new URL(server), { pathname: name }).href;
  await runOnPostgres(server, `create database ${name}`);
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test-secret' };
  const s3 = new S3({ endpoint, region: 'us-east-1', forcePathStyle: true, credentials });
  await s3.createBucket({ Bucket: name });

  const [catalog, storage] = [await gateTo(database), await gateTo(endpoint)];
  return {
    env: {
      DATABASE_URL: catalog.url,
      MILLRACE_STORAGE: `s3://${name}/blobs`,
      AWS_ENDPOINT_URL_S3: storage.url,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    },
    faults: {
      failCatalog: catalog.fail,
      hangCatalog: catalog.hang,
      failStorage: storage.fail,
      hangStorage: storage.hang,
    },
    runSql: (statement) => runOnPostgres(database, statement),
    async readStorage() {
      const hashes: Record<string, string> = {};
      for await (const { Contents = [] } of paginateListObjectsV2(
        { client: s3 },
        { Bucket: name },
      )) {
        for (const { Key = '' } of Contents) {
          const { Body } = await s3.getObject({ Bucket: name, Key });
          if (Body) hashes[Key] = hashOf(await Body.transformToByteArray());
        }
      }
      return hashes;
    },
  };
}

async function runOnPostgres(url: string, statement: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}
