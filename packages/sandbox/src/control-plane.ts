import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { kinds } from '@olm-ts/api';
import { connect, installCrds, type KubeClient } from '@olm-ts/kube';
import type { Binaries } from './binaries/binaries.ts';
import { writeCredentials, type KubeconfigWriter } from './credentials.ts';
import { SandboxError } from './errors.ts';
import { apiServerFlags, controllerManagerFlags, ETCD_FLAGS } from './flags.ts';
import type { SandboxOptions } from './options.ts';
import type { ProcessGroup } from './process-group.ts';

const START_TIMEOUT_MS = 180_000;

export interface ControlPlane {
  readonly client: KubeClient;
  readonly kubeconfig: string;
  readonly kubeconfigFor: KubeconfigWriter;
}

/** Starts the programs in `processes`, and resolves once each of them is at work. */
export async function startControlPlane(
  processes: ProcessGroup,
  binaries: Binaries,
  { crds = [], admissionWebhooks = true, ...options }: SandboxOptions,
): Promise<ControlPlane> {
  const signal = AbortSignal.any([processes.failed, ...(options.signal ? [options.signal] : [])]);
  const port = await freePort();
  processes.start(binaries.etcd, ETCD_FLAGS);
  const kubeconfigFor = await writeCredentials(processes.directory, port);
  const controllerManager = binaries.controllerManager !== undefined;
  processes.start(
    binaries.apiServer,
    apiServerFlags(port, { controllerManager, admissionWebhooks }),
  );

  const kubeconfig = await kubeconfigFor('admin', ['system:masters']);
  const client = await connect({ kubeconfig });
  try {
    await untilReady('kube-apiserver', signal, async () => {
      await client.request({ method: 'GET', path: '/readyz' }, { signal });
      return client.get(kinds.Namespace, { name: 'default' }, { signal });
    });
    await installCrds(client, crds, { signal });
    if (binaries.controllerManager) {
      processes.start(binaries.controllerManager, controllerManagerFlags(kubeconfig));
      await untilReady('kube-controller-manager', signal, () =>
        client.get(kinds.ServiceAccount, { name: 'default', namespace: 'default' }, { signal }),
      );
    }
    return { client, kubeconfig, kubeconfigFor };
  } catch (error) {
    client.close();
    throw signal.aborted ? signal.reason : error;
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function untilReady(program: string, signal: AbortSignal, probe: () => Promise<unknown>) {
  const deadline = Date.now() + START_TIMEOUT_MS;
  let cause: Error | undefined;
  while (Date.now() < deadline) {
    try {
      if (await probe()) return;
    } catch (error) {
      cause = error as Error;
    }
    await sleep(50, undefined, { signal });
  }
  throw new SandboxError(
    'SANDBOX_START_FAILED',
    `${program} was not ready after ${START_TIMEOUT_MS / 1000} s${cause ? `: ${cause.message}` : '.'}\n` +
      'Check that this machine has CPU and memory to spare.',
    { cause },
  );
}
