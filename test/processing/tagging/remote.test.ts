import { inspect } from 'node:util';
import { afterEach, describe, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { PermanentError, UnreachableError } from '../../../src/platform/errors.ts';
import { ModelUnavailableError } from '../../../src/processing/tagging/tagger.ts';
import { chat, chatError, startVisionService } from '../../support/vision-service.ts';
import { picture } from '../../support/pictures.ts';
import { openTagger, plain, taxonomyOf } from './taggers.ts';

const SECRET = 'not-a-real-secret';
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: 'AKIDEXAMPLE',
  AWS_SECRET_ACCESS_KEY: 'example',
  AWS_SESSION_TOKEN: SECRET,
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_DEFAULTS_MODE: 'standard',
});
delete process.env.AWS_PROFILE;

const BOATS = taxonomyOf('Boats > Kayak', 'Paddle');
const PHOTO = await picture({ width: 200, height: 100 });

const awsError = (name, status = 400) => ({ status, body: { __type: name, Message: SECRET } });

const OPENAI = {
  settings: (url) => ({ type: 'openai', url, model: 'seer', apiKey: SECRET }),
  jpegIn: ({ messages }) => messages[0].content[1].image_url.url.split('image/jpeg;base64,')[1],
  good: chat('{"description":"A red\\nkayak.","tags":["boats > kayak","lake","Lake",""]}'),
  throttled: chatError(429, 'Slow down'),
  down: chatError(500, 'Oops'),
  wrongKey: chatError(401, `Incorrect API key: ${SECRET}`),
  refused: chatError(400, `Bad image from ${SECRET}`),
};
const REKOGNITION = {
  settings: (endpoint) => ({ type: 'rekognition', region: 'eu-west-1', endpoint }),
  jpegIn: ({ Image }) => Image.Bytes,
  good: {
    body: {
      Labels: [
        { Name: 'Oars', Confidence: 61, Aliases: [{ Name: 'Paddle' }] },
        { Name: 'Kayak', Confidence: 97.4, Parents: [{ Name: 'Boat' }], Aliases: [] },
      ],
    },
  },
  throttled: awsError('ProvisionedThroughputExceededException'),
  down: awsError('InternalServerError', 500),
  wrongKey: awsError('UnrecognizedClientException'),
  refused: awsError('InvalidImageFormatException'),
};

const servers = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

/** A tagger whose service gives these answers. */
async function serve(service, answers, settings = {}, taxonomy = BOATS) {
  const server = await startVisionService(answers);
  const { requests } = server;
  servers.push(server);
  const { tagger } = openTagger({ ...service.settings(server.url), ...settings }, taxonomy);
  return { tagger, requests, server };
}

async function failureOf(call) {
  const error = await call.catch((thrown) => thrown);
  expect(inspect(error, { depth: null })).not.toContain(SECRET);
  return error;
}

describe.each([
  ['openai', OPENAI],
  ['rekognition', REKOGNITION],
])('%s', (_name, service) => {
  test.each([
    [2000, 1000, { width: 768, height: 384 }],
    [2000, 10, { width: 768, height: 80 }],
  ])('gets a small JPEG with no metadata for %d × %d', async (width, height, size) => {
    const { tagger, requests } = await serve(service, [service.good]);
    const preview = plain('red', { width, height }).withExif({ IFD0: { Artist: 'Private' } });
    await tagger.tag(await preview.webp().toBuffer());
    const sent = await sharp(Buffer.from(service.jpegIn(requests[0].body), 'base64')).metadata();
    expect(sent).toMatchObject({ format: 'jpeg', ...size });
    expect(sent.exif).toBeUndefined();
  });

  test.each(['throttled', 'down'])(
    'when %s, is called once and says how long to wait',
    async (state) => {
      const answer = { ...service[state], headers: { 'retry-after': '7' } };
      const { tagger, requests } = await serve(service, [answer]);
      const error = await failureOf(tagger.tag(PHOTO));
      expect(error).toBeInstanceOf(UnreachableError);
      expect(error.retryAfterMs).toBe(7000);
      expect(requests).toHaveLength(1);
    },
  );

  test('is unreachable when silent', async () => {
    const silent = await serve(service, [null], { timeout: '50ms' });
    expect(await failureOf(silent.tagger.tag(PHOTO))).toMatchObject({
      name: 'UnreachableError',
      message: expect.stringContaining('gave no answer'),
    });
  });

  test('is unreachable when gone', async () => {
    const { tagger, server } = await serve(service, []);
    await server.close();
    expect(await failureOf(tagger.tag(PHOTO))).toMatchObject({
      name: 'UnreachableError',
      message: expect.stringContaining('the connection was refused'),
    });
  });

  test('is left alone after a wrong key', async () => {
    const { tagger, requests } = await serve(service, [service.wrongKey, service.good]);
    expect(await failureOf(tagger.tag(PHOTO))).toBeInstanceOf(ModelUnavailableError);
    await expect(tagger.ready()).rejects.toThrow(ModelUnavailableError);
    await expect(tagger.tag(PHOTO)).rejects.toThrow(ModelUnavailableError);
    expect(requests).toHaveLength(1);
  });

  test('after the pause, is ready only once a probe succeeds', async () => {
    const answers = [service.wrongKey, service.down, service.good];
    const { tagger, requests } = await serve(service, answers, { retryAfter: '0.0001ms' });
    await expect(tagger.tag(PHOTO)).rejects.toThrow(ModelUnavailableError);
    await expect(tagger.ready()).rejects.toThrow(ModelUnavailableError);
    await Promise.all([tagger.ready(), tagger.ready()]);
    expect(requests).toHaveLength(3);
  });

  test('blames a picture only if a blank one is accepted', async () => {
    const picky = await serve(service, [service.refused, service.good]);
    expect(await failureOf(picky.tagger.tag(PHOTO))).toBeInstanceOf(PermanentError);
    const blind = await serve(service, [service.refused]);
    expect(await failureOf(blind.tagger.tag(PHOTO))).toBeInstanceOf(ModelUnavailableError);
  });
});

describe('a chat model', () => {
  test('is told a small vocabulary, and gives terms, other tags and a description', async () => {
    const { tagger, requests } = await serve(OPENAI, [OPENAI.good]);
    expect(await tagger.tag(PHOTO)).toEqual({
      description: 'A red kayak.',
      tags: [
        { label: 'Kayak', term: 'Boats > Kayak', confidence: 1, source: 'model' },
        { label: 'Lake', confidence: 1, source: 'model' },
      ],
    });
    const [{ url, headers, body }] = requests;
    expect([url, headers.authorization]).toEqual(['/v1/chat/completions', `Bearer ${SECRET}`]);
    expect(body.messages[0].content[0].text).toContain('"Boats > Kayak"');
    expect(body.response_format.json_schema.schema.required).toEqual(['description', 'tags']);
  });

  test('is not told a large vocabulary', async () => {
    const large = taxonomyOf(...Array.from({ length: 2000 }, (_, index) => `Thing ${index}`));
    const { tagger, requests } = await serve(OPENAI, [OPENAI.good], {}, large);
    await tagger.tag(PHOTO);
    expect(requests[0].body.messages[0].content[0].text).not.toContain('Thing');
  });

  test('may think aloud, refuse a temperature, decline, or ramble', async () => {
    const { tagger, requests } = await serve(OPENAI, [
      chatError(400, "Unsupported value: 'temperature'"),
      chat('<think>{hm}</think>```json\n{"tags":["oar"]}\n```'),
      chat(null, { refusal: 'No.' }),
      chat('A nice picture.'),
    ]);
    expect((await tagger.tag(PHOTO)).tags).toMatchObject([{ label: 'oar' }]);
    expect(requests.map(({ body }) => body.temperature)).toEqual([0, undefined]);
    expect(await tagger.tag(PHOTO)).toEqual({ tags: [] });
    await expect(tagger.tag(PHOTO)).rejects.toThrow(/did not reply with tags/);
  });

  test.each([
    chatError(404, 'No such model'),
    chatError(429, 'Pay up', 'insufficient_quota'),
    { status: 307, headers: { location: '/elsewhere' } },
  ])('is unavailable after status $status', async (answer) => {
    const { tagger, requests } = await serve(OPENAI, [answer]);
    await expect(tagger.tag(PHOTO)).rejects.toThrow(ModelUnavailableError);
    expect(requests).toHaveLength(1);
  });
});

test('Rekognition gets a signed call, and its labels come back from 0 to 1', async () => {
  const { tagger, requests } = await serve(REKOGNITION, [REKOGNITION.good]);
  expect((await tagger.tag(PHOTO)).tags).toEqual([
    { label: 'Kayak', confidence: 0.974, source: 'model' },
    { label: 'Paddle', confidence: 0.61, source: 'model' },
  ]);
  const [{ headers, body }] = requests;
  expect(headers['x-amz-target']).toBe('RekognitionService.DetectLabels');
  expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 .*eu-west-1\/rekognition/);
  expect(body).toMatchObject({ MaxLabels: 10, MinConfidence: 50 });
});
