import { kinds } from '@olm-ts/api';
import type { StoreRuntime } from '../source.ts';

/**
 * The names of the Secrets that the controller's own image was pulled with. Its pod is asked, so it
 * does not matter whether a chart, a patch or its account put them there.
 */
export async function ownPullSecrets({ client, settings, signal }: StoreRuntime) {
  const { ownPod: name, namespace } = settings;
  const pod = name ? await client.get(kinds.Pod, { name, namespace }, { signal }) : undefined;
  // OpenShift issues one to each account, and a pod that names any does not get its own.
  const issued = `${pod?.spec?.serviceAccountName}-dockercfg-`;
  return (pod?.spec?.imagePullSecrets ?? [])
    .flatMap((secret) => secret.name ?? [])
    .filter((secret) => !secret.startsWith(issued));
}
