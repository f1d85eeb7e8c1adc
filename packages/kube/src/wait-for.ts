import { keyOf, type KubeObject, type ObjectName, type ResourceType } from '@olm-ts/api';
import { onAbort, withinScope } from './abort.ts';
import type { KubeClient } from './client/kube-client.ts';
import { toError } from './errors.ts';
import { Informer } from './informer/informer.ts';
import { nameSelector } from './informer/scope.ts';

/**
 * Watches one object until `check` accepts it. `check` gets `undefined` while the object is absent.
 * Rejects with what `check` throws, or with the signal's reason. A `TimeoutError` names the object.
 */
export function waitFor<T extends KubeObject>(
  client: KubeClient,
  type: ResourceType<T>,
  name: ObjectName,
  check: (object: T | undefined) => unknown,
  { signal = new AbortController().signal }: { signal?: AbortSignal | undefined } = {},
): Promise<T | undefined> {
  const informer = new Informer<T>(client, type, {
    namespace: name.namespace,
    fieldSelector: nameSelector(name.name),
  });
  return withinScope<T | undefined>(signal, async (scope) => {
    await informer.start(scope.signal);
    return new Promise((resolve, reject) => {
      const inspect = (object: T | undefined) => {
        try {
          if (check(object)) resolve(object);
        } catch (error) {
          reject(toError(error));
        }
      };
      if (informer.size === 0) inspect(undefined);
      informer.onChange(inspect);
      onAbort(scope.signal, () => reject(toError(scope.signal.reason)));
    });
  }).catch((error: unknown) => {
    if (!signal.aborted || toError(signal.reason).name !== 'TimeoutError') throw error;
    const message = `Timed out waiting for ${type.kind} ${keyOf(name)}: ${lastSeen(informer)}.`;
    throw new DOMException(message, 'TimeoutError');
  });
}

function lastSeen(informer: Pick<Informer, 'health' | 'list'>): string {
  const { synced, error } = informer.health;
  if (!synced || error) return `it could not be read${error ? ` (${error.message})` : ' in time'}`;
  const [object] = informer.list();
  if (!object) return 'it does not exist';
  const { deletionTimestamp, finalizers } = object.metadata;
  return deletionTimestamp && finalizers
    ? `its deletion waits for ${finalizers.join(', ')}`
    : 'it exists, but is not as expected';
}
