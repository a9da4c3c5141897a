/** From the bottom up. */
const FLOORS = [
  'src/platform',
  'src/storage',
  'src/processing',
  'src/assets',
  'src/outlets',
  'src/sources',
  'src/aem',
  'src/operations',
  'activities',
  'src/runtime',
  'src/http',
  'src/client',
  'src/cli',
];

/**
 * The rule against circles of folders does not follow an import into a sibling's subfolder. So where
 * siblings have subfolders, they are put in an order too, from the bottom up.
 */
const SUBJECTS = Object.entries({
  storage: 'catalog blobs',
  processing: 'rules fetching lookup media taxonomy tagging steps',
  'processing/tagging': 'local remote',
  assets:
    'metadata indexing records filing release galleries access duplicates search collections steps approval life-cycle holds runs signals intake views',
  outlets: 'publishing delivery galleries sharing events notifications export',
  sources: 'transfers urls buckets feeds metadata-csv',
  runtime: 'config temporal',
}).map(([floor, names]) => names.split(' ').map((name) => `src/${floor}/${name}`));

const inAnyOf = (folders) => `^(${folders.join('|')})/`;

// Imports of types alone do not count, since they are gone once the code is compiled.
const rules = [
  ...[FLOORS, ...SUBJECTS].flatMap((order) =>
    order.slice(0, -1).map((folder, index) => ({
      name: 'only-from-below',
      from: { path: inAnyOf([folder]) },
      to: { path: inAnyOf(order.slice(index + 1)) },
    })),
  ),
  {
    name: 'not-on-a-floor',
    from: {},
    to: { path: '^src/(?!index)', pathNot: inAnyOf([...FLOORS, 'src/hub']) },
  },
  {
    name: 'loops-in-one-file',
    from: { pathNot: '^src/runtime/loops.ts' },
    to: { path: '^src/runtime/repeat.ts' },
  },
  { name: 'circle-of-files', from: {}, to: { circular: true } },
  { name: 'circle-of-folders', scope: 'folder', from: { path: '^src/' }, to: { circular: true } },
];

export default {
  forbidden: rules.map((rule) => ({ ...rule, severity: 'error' })),
  options: { doNotFollow: 'node_modules' },
};
