/** The Kubernetes release that is installed when none is found or asked for. */
export const KUBERNETES_RELEASE = '1.34';

export const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager'] as const;
export type Program = (typeof PROGRAMS)[number];

/** The paths of the control plane's programs. */
export interface Binaries {
  readonly etcd: string;
  readonly apiServer: string;
  readonly controllerManager: string | undefined;
}

/** This machine's processor, as the Kubernetes project names it. */
export const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;
