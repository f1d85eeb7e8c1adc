import { kinds, type OLMConfig } from '@olm-ts/api';
import type { KubeClient } from '@olm-ts/kube';
import { allowanceIn, type Allowance } from '@olm-ts/policy';

export type ReadConfig = () => Promise<OLMConfig | undefined>;

/** What a namespace may see. Requests that come together, as a console's for icons do, share one read. */
export function allowanceReader(
  client: KubeClient,
  signal: AbortSignal,
  readConfig: ReadConfig = () => client.get(kinds.OLMConfig, { name: 'cluster' }, { signal }),
) {
  const underWay = new Map<string, Promise<Allowance | undefined>>();

  async function read(name: string): Promise<Allowance | undefined> {
    const config = await readConfig();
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
