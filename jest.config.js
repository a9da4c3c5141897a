const typescript = {
  roots: ['<rootDir>/test'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
};

export default {
  maxWorkers: 2,
  testTimeout: 240_000,
  reporters: ['default', '<rootDir>/test/support/skipped-reporter.js'],
  projects: [
    { ...typescript, displayName: 'unit', testRegex: '(?<!\\.e2e)\\.test\\.ts$' },
    {
      ...typescript,
      displayName: 'e2e',
      testRegex: '\\.e2e\\.test\\.ts$',
      globalSetup: '<rootDir>/test/support/start-temporal.js',
      globalTeardown: '<rootDir>/test/support/stop-temporal.js',
    },
  ],
};
