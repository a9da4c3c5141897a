import { expect, test } from '@jest/globals';
import { QueryObserver } from '@tanstack/react-query';
import { queries, reload } from '../../src/hub/api/queries.ts';
import { until } from '../support/until.ts';

test('a change while a list is first loading has it loaded again', async () => {
  let answerFirst;
  const replies = [new Promise((resolve) => (answerFirst = resolve)), 'after the change'];
  const list = new QueryObserver(queries, {
    queryKey: ['/api/assets'],
    queryFn: () => replies.shift(),
  });
  const stopWatching = list.subscribe(() => {});

  reload('assets');
  answerFirst('before the change');
  expect(await until('the list', () => list.getCurrentResult().data)).toBe('after the change');
  stopWatching();
});
