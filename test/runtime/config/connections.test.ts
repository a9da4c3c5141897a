import { expect, test } from '@jest/globals';
import { separateSecrets, withConnections } from '../../../src/runtime/config/connections.ts';
import { sectionsSchema } from '../../../src/runtime/config/schema.ts';
import { fillVariables } from '../../../src/runtime/config/variables.ts';

const environment = { TOKEN: 'hush-1', PIM: 'https://hush-2.example', ZONE: 'Europe/Oslo' };
const written = {
  timeZone: '${ZONE}',
  feeds: {
    vendor: {
      sources: [
        'https://shop:hush-3@vendor.example/a.csv?format=csv&access_token=hush-4',
        { path: 'https://vendor.example/${TOKEN}/b.csv', fields: { key: 'sku' } },
      ],
      credentials: { 'vendor.example': { username: 'hush-5', password: 'hush-6 ${TOKEN}' } },
    },
  },
  lookup: {
    url: '${PIM}/p?sku={sku}&apiKey=hush-7',
    headers: { authorization: 'Bearer ${TOKEN}' },
  },
  customSteps: {
    ask: { after: 'tag', url: '${PIM}/ask', secret: `whsec_${btoa('a secret of the step')}` },
    run: {
      after: 'tag',
      module: './run.js',
      options: { least: 3, apiKey: 'hush-8', pwd: 'hush-9', db: 'mongodb+srv://u:hush@db.example' },
    },
  },
};
const { sections, secrets } = separateSecrets(written, environment);

test('the rules keep no secret, whether it is written out or comes from a variable', () => {
  expect(JSON.stringify(sections)).not.toMatch(/hush|whsec/);
  expect(sections).toMatchObject({
    timeZone: 'Europe/Oslo',
    lookup: { url: expect.stringContaining('sku={sku}') },
    customSteps: { run: { options: { least: 3 } } },
  });
  expect(sections.feeds.vendor.sources).toMatchObject([
    expect.stringContaining('format=csv'),
    { fields: { key: 'sku' } },
  ]);
});

test('a process with the same file and variables gets all of it back', () => {
  const valueOf = (name) => secrets.get(name)?.value ?? environment[name];
  const lacks = [];
  expect(withConnections(sections, valueOf, (keys) => lacks.push(keys))).toEqual(
    fillVariables(written, valueOf),
  );
  expect(lacks).toEqual([]);
});

test('a process with none of them still has valid rules, and knows what it lacks', () => {
  const lacks = [];
  const filled = withConnections(
    sections,
    () => undefined,
    (_, why) => lacks.push(why),
  );
  expect(sectionsSchema('.').parse(filled).customSteps.get('ask').after).toBe('tag');
  expect(lacks).toContain(
    'customSteps.ask.url needs the variable PIM, which is not set or does not fit.',
  );
});

test("an older file's secret is not sent to a new address", () => {
  const at = (host) =>
    separateSecrets({ lookup: { url: `https://${host}/p`, headers: { 'x-key': host } } }, {});
  const lacks = [];
  const valueOf = (name) => at('old.example').secrets.get(name)?.value;
  withConnections(at('new.example').sections, valueOf, (keys) => lacks.push(keys.join('.')));
  expect(lacks).toEqual(['lookup.headers.x-key']);
});
