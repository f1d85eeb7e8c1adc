import { kinds } from '@olm-ts/api';
import type { KubeClient } from '@olm-ts/kube';
import { allowanceIn, type Allowance } from '@olm-ts/policy';

/**
 * Reads the package policy for each request, so that no replica needs a watch for it. Requests that
 * come together, as a console's for icons do, share one read.
 */
export function allowanceReader(client: KubeClient, signal: AbortSignal) {
  const underWay = new Map<string, Promise<Allowance | undefined>>();

  async function read(name: string): Promise<Allowance | undefined> {
    const config = await client.get(kinds.OLMConfig, { name: 'cluster' }, { signal });
    if (!config?.spec?.packagePolicy?.length) return undefined;
    const namespace = await client.get(kinds.Namespace, { name }, { signal });
    return allowanceIn(namespace && { ...namespace.metadata.labels }, config);
  }

  return (namespace: string): Promise<Allowance | undefined> => {
    const reading =
      underWay.get(namespace) ?? read(namespace).finally(() => underWay.delete(namespace));
    underWay.set(namespace, reading);
    return reading;
  };
}
