import process from 'node:process';

/** The main path, from upload to a published file, which plain `npm test` runs on a real Temporal server. */
const MAIN_PATH = ['ingest', 'killed-worker', 'decisions', 'commands', 'journey'];

// With any argument, such as a file's name, every test can be chosen.
const isPlain = process.argv.length === 2 && !process.env.TEST_EVERYTHING;

const typescript = {
  roots: ['<rootDir>/test'],
  setupFiles: ['<rootDir>/test/support/node-errors.js'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
};

export default {
  maxWorkers: 2,
  testTimeout: 240_000,
  reporters: [
    'default',
    '<rootDir>/test/support/times-reporter.js',
    '<rootDir>/test/support/skipped-reporter.js',
  ],
  projects: [
    { ...typescript, displayName: 'unit', testRegex: '(?<!\\.e2e)\\.test\\.ts$' },
    {
      ...typescript,
      displayName: 'e2e',
      testRegex: `${isPlain ? `[/\\\\](${MAIN_PATH.join('|')})` : ''}\\.e2e\\.test\\.ts$`,
      globalSetup: '<rootDir>/test/support/start-temporal.js',
      globalTeardown: '<rootDir>/test/support/stop-temporal.js',
    },
  ],
};
