import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { proxyFor } from '@olm-ts/network';
import { KubeError, toError } from '../errors.ts';
import { tokenFileCredentials } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The pod's own service account, or `undefined` outside a pod. */
export async function inClusterEndpoint(): Promise<Endpoint | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const proxy = proxyFor(new URL(server));
  try {
    return {
      server,
      proxy,
      namespace:
        process.env.POD_NAMESPACE || (await readFile(`${ACCOUNT}/namespace`, 'utf8')).trim(),
      ca: await readFile(`${ACCOUNT}/ca.crt`),
      credentials: tokenFileCredentials(`${ACCOUNT}/token`),
    };
  } catch (cause) {
    throw new KubeError(
      'BAD_KUBECONFIG',
      `Found no kubeconfig, and cannot read this pod's service account: ${toError(cause).message}. ` +
        'Set KUBECONFIG, or set automountServiceAccountToken: true on the pod.',
      { cause },
    );
  }
}
