import { writeFile } from 'node:fs/promises';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { installedFile } from '../src/platform/installation.ts';
import { WORKFLOW_BUNDLE } from '../src/runtime/temporal/bundle.ts';

// Part of the build, so that a worker starts without running webpack.
const { code } = await bundleWorkflowCode({
  workflowsPath: installedFile('dist/workflows/index.js'),
  payloadConverterPath: installedFile('dist/workflows/plumbing/payload-converter.js'),
  logger: new DefaultLogger('WARN'),
});
await writeFile(WORKFLOW_BUNDLE, code);
