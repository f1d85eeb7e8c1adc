import type { CustomResourceDefinition } from '@olm-ts/api';

export interface SandboxProgress {
  readonly stage: 'installing' | 'starting' | 'warning';
  readonly message: string;
}

export interface SandboxOptions {
  /**
   * Installed before the controller manager starts. Its garbage collector takes up to 30 s to
   * notice a kind that is added later.
   */
  readonly crds?: readonly CustomResourceDefinition[];
  /**
   * False starts sooner, but nothing collects garbage, empties namespaces or creates pods. True fails
   * where there is none to be had. By default that is only a warning.
   */
  readonly controllerManager?: boolean;
  /** False leaves every workload unready, for a test that writes their status itself. */
  readonly simulateWorkloads?: boolean;
  /** False stores webhook configurations but never calls them: a simulated pod cannot answer. */
  readonly admissionWebhooks?: boolean;
  readonly onProgress?: (progress: SandboxProgress) => void;
  /** Cancels the start. A sandbox that has started runs until `stop`, or until the process ends. */
  readonly signal?: AbortSignal;
}
