import type { KubeObject } from '@olm-ts/api';
import { OwnedByAnotherError } from '@olm-ts/kube';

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
