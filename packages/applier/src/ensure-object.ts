import { OLM_WRITER, type KubeObject } from '@olm-ts/api';
import { ensureObject as ensureAsCaller, OwnedByAnotherError } from '@olm-ts/kube';

/** Upstream's two controllers, and this one before it kept records. */
const FORMER_MANAGERS = ['olm', 'catalog', 'olm-ts'];

/**
 * Writes under one name whichever program runs the engine, and under another than the SDK's
 * default, so that an operator built on the SDK never takes our fields for its own.
 */
export const ensureObject: typeof ensureAsCaller = (client, type, desired, options) =>
  ensureAsCaller(client.writingAs(OLM_WRITER), type, desired, {
    fieldManager: 'lifecycle',
    formerManagers: FORMER_MANAGERS,
    ...options,
  });

/** Writes under the name that is ours already, or else the first that nothing else has. */
export async function underFreeName<T extends KubeObject>(
  names: readonly string[],
  ours: readonly T[],
  write: (name: string, live: T | undefined) => Promise<unknown>,
): Promise<string> {
  const live = ours.find(({ metadata }) => names.includes(metadata.name));
  const [name = '', ...others] = live ? [live.metadata.name] : names;
  try {
    await write(name, live);
    return name;
  } catch (error) {
    if (!(error instanceof OwnedByAnotherError) || others.length === 0) throw error;
    return underFreeName(others, [], write);
  }
}
