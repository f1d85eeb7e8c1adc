import type { KubeClient } from '@olm-ts/kube';
import type { ClusterFlags, CommonFlags } from './flags.ts';
import { interruptSignal } from './interruption.ts';
import { withProgress, type Progress } from './terminal/progress.ts';

/** Connects to the cluster that the flags name, runs `work` and closes the connection. */
export async function withCluster<T>(
  { kubeconfig, context }: ClusterFlags,
  work: (client: KubeClient) => Promise<T>,
): Promise<T> {
  const { connect } = await import('@olm-ts/kube');
  const client = await connect({ kubeconfig, context });
  try {
    return await work(client);
  } finally {
    client.close();
  }
}

interface ClusterTask {
  readonly client: KubeClient;
  readonly namespace: string | undefined;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
  readonly onProgress: Progress['report'];
}

/** As `withCluster`, for work that shows its progress and stops in good order on Ctrl-C. */
export function runOnCluster<T>(
  flags: CommonFlags,
  work: (task: ClusterTask) => Promise<T>,
  progress?: Progress,
): Promise<T> {
  const task = { namespace: flags.namespace, timeoutMs: flags.timeout, signal: interruptSignal() };
  return withCluster(flags, (client) =>
    withProgress((onProgress) => work({ ...task, client, onProgress }), progress),
  );
}
