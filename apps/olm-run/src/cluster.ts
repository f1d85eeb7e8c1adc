import type { KubeClient } from '@olm-ts/kube';
import type { ClusterOptions } from '@olm-ts/run-bundle/inspect';
import type { ClusterFlags, CommonFlags } from './flags.ts';
import { interruptSignal } from './interruption.ts';
import { printText } from './terminal/output.ts';
import { createProgress, withProgress } from './terminal/progress.ts';

export async function connectTo({ kubeconfig, context }: ClusterFlags): Promise<KubeClient> {
  const { connect } = await import('@olm-ts/kube');
  const { OLM_WRITER } = await import('@olm-ts/api');
  return connect({ ...OLM_WRITER, kubeconfig, context, logIn: true });
}

/** Connects to the cluster that the flags name, runs `work` and closes the connection. */
export async function withCluster<T>(
  flags: ClusterFlags,
  work: (client: KubeClient) => Promise<T>,
): Promise<T> {
  const client = await connectTo(flags);
  try {
    return await work(client);
  } finally {
    client.close();
  }
}

/**
 * As `withCluster`, for work that shows its progress and stops in good order on Ctrl-C. It may
 * `announce` what it is about to do, which JSON output leaves out.
 */
export function runOnCluster<T>(
  flags: CommonFlags,
  work: (task: ClusterOptions, announce: (text: string) => void) => Promise<T>,
): Promise<T> {
  const progress = createProgress();
  const announce = (text: string) => {
    progress.end('done');
    if (flags.output !== 'json') printText(`${text}\n`);
  };
  const task = { namespace: flags.namespace, timeoutMs: flags.timeout, signal: interruptSignal() };
  return withCluster(flags, (client) =>
    withProgress(progress, () => work({ ...task, client, onProgress: progress.report }, announce)),
  );
}
