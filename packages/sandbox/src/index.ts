export type { Binaries } from './binaries/binaries.ts';
export { findBinaries } from './binaries/find-binaries.ts';
export { SandboxError, type SandboxErrorCode } from './errors.ts';
export type { SandboxOptions, SandboxProgress } from './options.ts';
export { startSandbox, type Sandbox } from './sandbox.ts';
export { NEVER_READY } from './workloads/simulated-status.ts';
