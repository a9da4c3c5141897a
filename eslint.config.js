import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

const restrictImports = (...patterns) => ({
  '@typescript-eslint/no-restricted-imports': ['error', { patterns }],
});

const NO_SQL = 'SQL belongs to a subject on a lower floor. Call a function there.';

/** The server's modules that need nothing from Node, and that the hub may therefore import. */
const RUN_IN_BROWSERS = [
  'assets/intake/(junk-files|zip-rules)',
  'assets/metadata/sidecars',
  'client/send-in-parts',
  'platform/(chunks|errors)',
  'processing/rules/fold-case',
  'sources/feeds/named-counts',
];

export default defineConfig(
  { ignores: ['dist/', '.millrace/'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ['{workflows,activities,src,scripts,bench,chaos}/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['workflows/**'],
    rules: restrictImports({
      regex: '^(?!\\./|\\.\\./contract\\.ts$|@temporalio/(workflow|common)$)',
      allowTypeImports: true,
      message: 'Workflows run in a deterministic sandbox: import only types from outside it.',
    }),
  },
  {
    files: ['src/{cli,http}/**', 'activities/**'],
    rules: {
      ...restrictImports({ regex: '^kysely$', message: NO_SQL }),
      'no-restricted-properties': [
        'error',
        ...['selectFrom', 'insertInto', 'updateTable', 'deleteFrom'].map((property) => ({
          property,
          message: NO_SQL,
        })),
      ],
    },
  },
  {
    files: ['src/hub/**/*.{ts,tsx}'],
    extends: [reactHooks.configs['recommended-latest']],
    rules: restrictImports({
      regex: `^(node:|\\.\\./\\.\\./(?!${RUN_IN_BROWSERS.join('|')}))`,
      allowTypeImports: true,
      message: 'The hub runs in a browser: import only types from the server.',
    }),
  },
);
