import { ensureObject as ensureAsCaller } from '@olm-ts/kube';

/** Upstream's two controllers, and this one before it kept records. */
const FORMER_MANAGERS = ['olm', 'catalog', 'olm-ts'];

/**
 * Writes under one name whichever program runs the engine, and under another than the SDK's
 * default, so that an operator built on the SDK never takes our fields for its own.
 */
export const ensureObject: typeof ensureAsCaller = (client, type, desired, options) =>
  ensureAsCaller(client, type, desired, {
    fieldManager: 'lifecycle',
    formerManagers: FORMER_MANAGERS,
    ...options,
  });
