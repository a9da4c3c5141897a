import { expect, test } from '@jest/globals';
import { requireModelRuntime, requireWorkerRuntime } from '../../src/platform/machine.ts';

function check(system, release, files = []) {
  const machine = { system, release, hasFile: (file) => files.some((it) => file.endsWith(it)) };
  requireWorkerRuntime(machine);
  requireModelRuntime(machine);
}

test.each([
  ['win32 arm64', '10.0.26100', /no build for Windows on Arm.*WSL/],
  ['win32 x64', '10.0.26100', /Visual C\+\+ Redistributable/],
  ['linux arm', '6.1.0', /no build for linux arm/],
  ['darwin x64', '23.1.0', /Intel Macs.*Docker/],
  ['darwin arm64', '22.6.0', /macOS 14 or later.*Docker/],
])('%s with kernel %s is told what it lacks, and what to do', (system, release, message) => {
  expect(() => check(system, release)).toThrow(message);
});

test.each([
  ['win32 x64', '10.0.26100', ['vcruntime140.dll']],
  ['darwin arm64', '23.0.0', []],
  ['linux x64', '5.4.0', []],
  ['linux arm64', '6.1.0', []],
])('%s with kernel %s can run everything', (system, release, files) => {
  expect(() => check(system, release, files)).not.toThrow();
});

test('Alpine is told that it lacks glibc', () => {
  expect(() => check('linux x64', '6.1.0', ['alpine-release'])).toThrow(/glibc.*Debian/);
});
