import { existsSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PermanentError } from './errors.ts';

// Native libraries fail obscurely on a machine that they were not built for, so it is checked first.

export interface Machine {
  /** The system and the processor, such as `linux x64`. */
  system: string;
  /** The kernel's version. */
  release: string;
  hasFile: (file: string) => boolean;
}

const THIS_MACHINE: Machine = {
  system: `${process.platform} ${process.arch}`,
  release: os.release(),
  hasFile: existsSync,
};

/** The systems that Temporal's SDK has builds for. */
const SYSTEMS = ['linux x64', 'linux arm64', 'darwin x64', 'darwin arm64', 'win32 x64'];
const KERNEL_OF_MACOS_14 = 23;

/** Throws, with the remedy, where no worker can run. */
export function requireWorkerRuntime({ system, hasFile }: Machine = THIS_MACHINE): void {
  if (!SYSTEMS.includes(system)) {
    const name = system === 'win32 arm64' ? 'Windows on Arm' : system;
    throw new PermanentError(
      `Temporal's SDK has no build for ${name}, so run Millrace on Linux, such as in Docker or WSL.`,
    );
  }
  if (system.startsWith('linux') && hasFile('/etc/alpine-release'))
    throw new PermanentError("Temporal's SDK needs glibc, so run Millrace on Debian, not Alpine.");
  const runtime = path.join(
    process.env.SystemRoot ?? 'C:\\Windows',
    'System32',
    'vcruntime140.dll',
  );
  if (system === 'win32 x64' && !hasFile(runtime)) {
    throw new PermanentError(
      "Temporal's SDK needs the Visual C++ runtime, so install Microsoft's Visual C++ Redistributable.",
    );
  }
}

/** Throws, with the remedy, where a worker can run but no local model. */
export function requireModelRuntime({ system, release }: Machine = THIS_MACHINE): void {
  const remedy = 'so run Millrace in Docker, or set tagging to an outside service or to none';
  if (system === 'darwin x64')
    throw new PermanentError(`ONNX Runtime has no build for Intel Macs, ${remedy}.`);
  if (system === 'darwin arm64' && parseInt(release) < KERNEL_OF_MACOS_14)
    throw new PermanentError(`ONNX Runtime needs macOS 14 or later, ${remedy}.`);
}
