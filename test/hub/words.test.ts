import { expect, test } from '@jest/globals';
import { hideAddresses } from '../../src/assets/access/hide-addresses.ts';
import { errorFrom } from '../../src/hub/api/client.ts';
import { formatOfType, valueInWords } from '../../src/hub/assets/value-words.ts';

test.each([
  ['exposureTime', 0.0006697923644, '1/1493 s'],
  ['exposureTime', 2.5, '2.5 s'],
  ['fNumber', 1.7799999713, 'f/1.8'],
  ['latitude', 43.46744833333333, '43.467448'],
  ['sku', '007', '007'],
  ['takenAt', '2030-13-45T10:00', '2030-13-45T10:00'],
])('%s %s is shown as %s', (field, value, shown) => {
  expect(valueInWords(field, value)).toBe(shown);
});

test('a format has its usual name', () => {
  const types = ['text/plain', 'image/svg+xml', 'image/vnd.adobe.photoshop'];
  expect(types.map(formatOfType)).toEqual(['Plain text', 'SVG', 'Photoshop']);
});

test('a refusal names the field, and not its place in the request', () => {
  const detail = 'folders["0"]: expected a folder; edit.addTags.2: it must not be empty';
  expect(errorFrom(400, { detail }).message).toBe(
    'Folders: expected a folder; Add tags: it must not be empty',
  );
});

test.each([
  [
    'The tagger at http://10.0.0.5:8000/v1 cannot be reached: it is down. Check the address and that it is up.',
    'The tagger cannot be reached: it is down. If this goes on, tell an admin.',
  ],
  ['https://pim.internal/a.jpg answered 404.', 'Another server answered 404.'],
  ['connect ECONNREFUSED 10.0.0.5:9000', 'connect ECONNREFUSED another server'],
  ['getaddrinfo ENOTFOUND minio.internal', 'getaddrinfo ENOTFOUND another server'],
  [
    "The folder '/srv/www site' cannot be used: ENOSPC: no space, rename '/srv/a' -> '/srv/o'neill.jpg'",
    'The folder cannot be used: ENOSPC: no space, rename',
  ],
  [
    "EPERM: not permitted, open 'D:\\site\\a.jpg'. Clear it.",
    'EPERM: not permitted, open. Clear it.',
  ],
  [
    "It was not taken in. The file '/mnt/a.jpg' cannot be read (ENOENT, open '/mnt/a.jpg').",
    'It was not taken in. The file cannot be read (ENOENT, open).',
  ],
  ['/kayaks/red.jpg holds another file.', '/kayaks/red.jpg holds another file.'],
  ['EXTERIOR shot.jpg is empty.', 'EXTERIOR shot.jpg is empty.'],
  ['kayak.jpg is cut short at 12:30.', 'kayak.jpg is cut short at 12:30.'],
])('a contributor does not read the address in: %s', (message, shown) => {
  expect(hideAddresses({ role: 'contributor' }, message)).toBe(shown);
  expect(hideAddresses({ role: 'approver' }, message)).toBe(message);
});
