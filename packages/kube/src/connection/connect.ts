import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeClient } from '../client/kube-client.ts';
import { KubeError } from '../errors.ts';
import { clientNodeEndpoint, type KubeConfigLike } from './client-node.ts';
import type { Endpoint } from './endpoint.ts';
import { inClusterEndpoint } from './in-cluster.ts';
import type { ClientOptions } from './request.ts';
import { Transport } from './transport.ts';

export interface ConnectOptions extends ClientOptions {
  /** A kubeconfig file. By default `KUBECONFIG`, then `~/.kube/config`, then the pod's account. */
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
  /** Gets the credentials now, not at the first call, so that a login prompt has the terminal to itself. */
  readonly logIn?: boolean;
}

/** Finds a cluster as kubectl does. Nothing is sent to it until the first call. */
export async function connect(options: ConnectOptions = {}): Promise<KubeClient> {
  const transport = new Transport(await findEndpoint(options), options);
  if (options.logIn) await transport.logIn();
  return new KubeClient(transport);
}

/** Connects to the current context of a `KubeConfig` from `@kubernetes/client-node`. */
export async function connectWith(
  config: KubeConfigLike,
  options: ClientOptions = {},
): Promise<KubeClient> {
  // client-node drops `as-groups` and the like as it loads a file, so we would act as someone else.
  const { name, impersonateUser: as } = config.getCurrentUser() ?? {};
  const dropped =
    name && as
      ? await (await import('./load-kubeconfig.ts')).impersonationIn(defaultPaths(), name, as)
      : undefined;
  return new KubeClient(new Transport(await clientNodeEndpoint(config, dropped), options));
}

const defaultPaths = () =>
  (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter);

async function findEndpoint({ kubeconfig, context }: ConnectOptions): Promise<Endpoint> {
  const candidates = defaultPaths();
  const paths = kubeconfig ? [kubeconfig] : candidates.filter((path) => existsSync(path));
  if (paths.length > 0) {
    const { loadKubeconfig } = await import('./load-kubeconfig.ts');
    return loadKubeconfig(paths, context);
  }
  // A mistyped KUBECONFIG or context must not quietly select the cluster that this pod runs in.
  const endpoint = process.env.KUBECONFIG || context ? undefined : await inClusterEndpoint();
  if (endpoint) return endpoint;
  throw new KubeError(
    'BAD_KUBECONFIG',
    `Found no kubeconfig at ${candidates.join(' or ')}. Log in to a cluster, or set KUBECONFIG.`,
  );
}
