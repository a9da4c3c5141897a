import { writeFile } from 'node:fs/promises';
import { installedFile } from '../src/platform/installation.ts';
import { requireWorkerRuntime } from '../src/platform/machine.ts';
import { WORKFLOW_BUNDLE } from '../src/runtime/temporal/bundle.ts';

// An installation from source first loads Temporal's SDK here.
requireWorkerRuntime();
const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');

// Part of the build, so that a worker starts without running webpack.
const { code } = await bundleWorkflowCode({
  workflowsPath: installedFile('dist/workflows/index.js'),
  payloadConverterPath: installedFile('dist/workflows/plumbing/payload-converter.js'),
  logger: new DefaultLogger('WARN'),
});
await writeFile(WORKFLOW_BUNDLE, code);
