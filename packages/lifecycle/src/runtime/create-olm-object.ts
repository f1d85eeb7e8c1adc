import type { KubeObject } from '@olm-ts/api';
import type { Runtime } from './context.ts';

/**
 * Creates an object of one of OLM's kinds that is known to be absent. The API server holds a POST for
 * two seconds while the CRD is new, as it is when the CLI has just added it; an apply goes through.
 */
export function createOlmObject<T extends KubeObject>(
  { client, scope, signal }: Pick<Runtime, 'client' | 'scope' | 'signal'>,
  object: T,
): Promise<T> {
  return scope.hasNewCrds ? client.apply(object, { signal }) : client.create(object, { signal });
}
