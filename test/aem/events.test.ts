import { expect, test } from '@jest/globals';
import { envelopeSchema, readAssetEvent } from '../../src/aem/events.ts';

const read = (event) => readAssetEvent(envelopeSchema.parse(event));
const processed = (path, assetMetadata) => ({
  type: 'aem.assets.asset.processing_completed',
  event_id: 'e1',
  time: '2030-03-04T10:15:30.123456789Z',
  data: { assetId: 'a1', repositoryMetadata: { 'repo:path': path }, assetMetadata },
});

test('a processed asset brings its own properties, without AEM’s bookkeeping', () => {
  const properties = { 'dc:title': 'Kayak', brand: 'North', 'dam:status': 'approved', 'repo:x': 1 };
  expect(read(processed('/content/dam/red kayak.jpg', properties))).toEqual({
    mark: 'e1',
    time: '2030-03-04T10:15:30.123Z',
    id: 'a1',
    path: '/content/dam/red kayak.jpg',
    metadata: { title: 'Kayak', brand: 'North' },
  });
});

test.each(['data', 'event'])('the add-on’s event is found under %s', (key) => {
  const object = { 'xdmAsset:asset_id': 'a1', 'xdmAsset:path': '/content/dam/a.jpg' };
  const event = (type) => ({
    [key]: { '@id': 'e1', '@type': type, 'activitystreams:object': object },
  });
  expect(read(event('xdmUpdated'))).toMatchObject({
    mark: 'e1',
    id: 'a1',
    path: '/content/dam/a.jpg',
  });
  expect(read(event('xdmDeleted'))).toBeUndefined();
});

test('other types, and paths outside the DAM, are passed over', () => {
  for (const path of [
    '/etc/a.jpg',
    '/content/dam/../a.jpg',
    '/content/damp/a.jpg',
    'x/content/dam/a',
  ])
    expect(read(processed(path))).toBeUndefined();
  const edited = { ...processed('/content/dam/a.jpg'), type: 'aem.assets.asset.metadata_updated' };
  expect(read(edited)).toBeUndefined();
});
