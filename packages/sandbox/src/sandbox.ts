import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createAuthority } from '@olm-ts/certificates';
import type { KubeClient } from '@olm-ts/kube';
import type { Binaries } from './binaries/binaries.ts';
import { findBinaries } from './binaries/find-binaries.ts';
import { startControlPlane } from './control-plane.ts';
import { SandboxError } from './errors.ts';
import type { SandboxOptions } from './options.ts';
import { ProcessGroup } from './process-group.ts';
import { simulateWorkloads } from './workloads/simulate-workloads.ts';

const ATTEMPTS = 3;

export interface Sandbox extends AsyncDisposable {
  /** Connected as a cluster administrator. */
  readonly client: KubeClient;
  /** The path of that administrator's kubeconfig. */
  readonly kubeconfig: string;
  readonly hasControllerManager: boolean;
  /** Writes a kubeconfig for a user who holds only the rights that you bind, and returns its path. */
  kubeconfigFor(user: string, groups?: readonly string[]): Promise<string>;
  /** Writes `tls.crt` and `tls.key` for a webhook server on this machine. Its configuration needs `caBundle`. */
  webhookCertificate(): Promise<{ directory: string; caBundle: string }>;
  /** Ends the control plane and deletes its files. That also happens when this process ends. */
  stop(): Promise<void>;
}

/** Starts a real etcd, kube-apiserver and kube-controller-manager for this user alone. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  if (process.platform === 'win32') {
    throw new SandboxError(
      'SANDBOX_UNSUPPORTED',
      'The sandbox needs Linux or macOS. Run it under WSL, or use a cluster such as kind.',
    );
  }
  options.signal?.throwIfAborted();
  const binaries = await findBinaries(options);
  options.onProgress?.({ stage: 'starting', message: 'Starting a throwaway control plane' });
  for (let attempt = 1; ; attempt++) {
    try {
      return await launch(binaries, options);
    } catch (error) {
      // Another process can take a port between our choosing it and the program's binding it.
      const portTaken = error instanceof SandboxError && error.code === 'SANDBOX_PORT_TAKEN';
      if (!portTaken || attempt === ATTEMPTS) throw error;
    }
  }
}

async function launch(binaries: Binaries, options: SandboxOptions): Promise<Sandbox> {
  const processes = new ProcessGroup();
  const controlPlane = await startControlPlane(processes, binaries, options).catch(
    async (error: unknown) => {
      await processes.stop();
      throw error;
    },
  );

  const { client } = controlPlane;
  const hasControllerManager = binaries.controllerManager !== undefined;
  const stopping = new AbortController();
  const warn = (error: unknown) => {
    if (stopping.signal.aborted) return;
    options.onProgress?.({ stage: 'warning', message: (error as Error).message });
  };
  processes.failed.addEventListener('abort', () => warn(processes.failed.reason));
  if (options.simulateWorkloads !== false) {
    simulateWorkloads(client, {
      hasControllerManager,
      signal: stopping.signal,
      onError: warn,
    }).catch(warn);
  }

  const stop = async () => {
    stopping.abort();
    client.close();
    await processes.stop();
  };
  const webhookCertificate = () => writeWebhookCertificate(processes.directory);
  return {
    ...controlPlane,
    hasControllerManager,
    webhookCertificate,
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

async function writeWebhookCertificate(parent: string) {
  const directory = await mkdtemp(join(parent, 'webhook-'));
  const ca = await createAuthority({ commonName: 'sandbox-webhook' });
  const names = { commonName: 'webhook', dnsNames: ['localhost'], ipAddresses: ['127.0.0.1'] };
  const { certificate, key } = await ca.issue({ usage: 'server', ...names });
  await writeFile(join(directory, 'tls.crt'), certificate);
  await writeFile(join(directory, 'tls.key'), key, { mode: 0o600 });
  return { directory, caBundle: btoa(ca.certificate) };
}
