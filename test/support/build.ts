import { runInThisContext } from 'node:vm';

// Some of the server's dependencies require ES modules, which Jest cannot do. So Node loads the build.
export const node = runInThisContext('process');
export const load = node.getBuiltinModule('module').createRequire(import.meta.url);
