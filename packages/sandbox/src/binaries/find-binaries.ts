import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { SandboxError } from '../errors.ts';
import type { SandboxOptions } from '../options.ts';
import { KUBERNETES_RELEASE, type Binaries, type Program } from './binaries.ts';
import { installFromConda } from './conda.ts';
import { downloadEnvtest, ENVTEST_INDEX } from './envtest.ts';
import { fillCache, type Source } from './fill-cache.ts';
import { findProgram } from './find-program.ts';
import { downloadControllerManager, KUBERNETES_RELEASES, versionOf } from './releases.ts';

type FindOptions = Pick<SandboxOptions, 'controllerManager' | 'onProgress' | 'signal'>;

const pathOf = ({ PATH = '' }: NodeJS.ProcessEnv) => PATH.split(delimiter).filter(Boolean);

/** Where the user's own programs are. One who asks for a release gets the sandbox's. */
function ownDirectories(env: NodeJS.ProcessEnv): string[] {
  const { KUBEBUILDER_ASSETS: assets, OLM_SANDBOX_KUBERNETES: release } = env;
  if (release && /^1\.\d+(\.\d+)?$/.test(release)) return [];
  if (release) {
    throw new SandboxError(
      'SANDBOX_BINARIES_MISSING',
      `OLM_SANDBOX_KUBERNETES is "${release}". Set it to a release such as ${KUBERNETES_RELEASE}, or unset it.`,
    );
  }
  if (assets && !findProgram('kube-apiserver', [assets])) {
    throw new SandboxError(
      'SANDBOX_BINARIES_MISSING',
      `${assets} does not hold kube-apiserver. Correct KUBEBUILDER_ASSETS, or unset it.`,
    );
  }
  return [...(assets ? [assets] : []), ...pathOf(env)];
}

/** A release's program from the user's cache, which gets it from conda-forge or else `download`. */
async function fromCache(
  program: Program,
  release: string,
  download: Source,
  { env, onProgress, signal }: FindOptions & { readonly env: NodeJS.ProcessEnv },
): Promise<string> {
  const name = `kubernetes-${release}-${process.platform}-${process.arch}`;
  const cache = resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'olm-ts', name);
  const cached = findProgram(program, [cache]);
  if (cached) return cached;

  const message = `Installing ${program} for Kubernetes ${release} into ${cache} (first run only)`;
  onProgress?.({ stage: 'installing', message });
  // conda-forge builds the servers for Linux only.
  const micromamba = process.platform === 'linux' && findProgram('micromamba', pathOf(env));
  const conda: Source[] = micromamba
    ? [(directory) => installFromConda(micromamba, release, directory, signal)]
    : [];
  return fillCache(cache, program, [...conda, download], signal).catch((cause: unknown) => {
    signal?.throwIfAborted();
    throw new SandboxError(
      'SANDBOX_INSTALL_FAILED',
      `Could not install ${program} into ${cache}: ${(cause as Error).message}\n` +
        (env.OLM_SANDBOX_KUBERNETES
          ? `Put ${program} ${release} there, or unset OLM_SANDBOX_KUBERNETES.`
          : `Put ${program} on your PATH, or try again.`),
      { cause },
    );
  });
}

/**
 * Finds each of the control plane's programs in `KUBEBUILDER_ASSETS`, on `PATH` or in the user's
 * cache, into which it installs what is missing.
 */
export async function findBinaries(
  options: FindOptions = {},
  env: NodeJS.ProcessEnv = process.env,
): Promise<Binaries> {
  const { controllerManager: wanted, onProgress, signal } = options;
  const search = { ...options, env };
  const own = ownDirectories(env);
  const release = env.OLM_SANDBOX_KUBERNETES || KUBERNETES_RELEASE;
  const envtest: Source = (directory) =>
    downloadEnvtest(env.OLM_SANDBOX_ENVTEST_INDEX || ENVTEST_INDEX, release, directory, signal);

  const ownServer = findProgram('kube-apiserver', own);
  const apiServer = ownServer ?? (await fromCache('kube-apiserver', release, envtest, search));
  const etcd = findProgram('etcd', own) ?? (await fromCache('etcd', release, envtest, search));
  const controllerManager = wanted === false ? undefined : await findControllerManager();
  return { etcd, apiServer, controllerManager };

  async function findControllerManager(): Promise<string | undefined> {
    const program = 'kube-controller-manager';
    const releases = env.OLM_SANDBOX_RELEASES || KUBERNETES_RELEASES;
    const download: Source = (directory) =>
      downloadControllerManager(releases, apiServer, directory, signal);
    // It must be of the API server's minor release.
    const minorOf = async (server: string) => (await versionOf(server)).replace(/\.\d+$/, '');
    try {
      return (
        findProgram(program, own) ??
        (await fromCache(program, ownServer ? await minorOf(ownServer) : release, download, search))
      );
    } catch (error) {
      if (wanted || signal?.aborted) throw error;
      const message = `${(error as Error).message}\nWithout it, no pods are made and no garbage is collected.`;
      onProgress?.({ stage: 'warning', message });
      return undefined;
    }
  }
}
