import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { readLocation } from '../../../src/processing/fetching/locations.ts';

test('giving up on a file before it is read fails that read, and ends no process', async () => {
  const signal = AbortSignal.abort(new Error('Cancelled.'));
  await expect(readLocation({}, import.meta.url, { signal }, buffer)).rejects.toThrow('Cancelled.');
  await nextTurn();
});
