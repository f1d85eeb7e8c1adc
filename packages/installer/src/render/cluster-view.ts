import type { GroupVersionKind, KubeObject, ObjectName, ResourceType } from '@olm-ts/api';
import type { RbacView } from '../csv/rule-coverage.ts';

/** What is kept of a certificate Secret. */
export interface CertificateSummary {
  /** PEM. */
  readonly ca: string;
  readonly rotateAt: Date;
}

/** What was observed of a cluster. The decisions about an install read it and nothing else. */
export interface ClusterView {
  get<T extends KubeObject>(type: ResourceType<T>, name: ObjectName): T | undefined;
  /** The objects of a type whose owner labels name any owner in `namespace`. */
  labelledFor<T extends KubeObject>(type: ResourceType<T>, namespace: string): T[];
  /** Undefined if that Secret is missing or unusable. */
  certificate(secret: ObjectName): CertificateSummary | undefined;
  readonly account: (name: ObjectName) => KubeObject | undefined;
  /** Whether discovery lists a kind. */
  serves(api: GroupVersionKind): boolean;
  readonly rbac: RbacView;
  /** The server's `gitVersion`. It is read only for a CSV with a `minKubeVersion`. */
  readonly serverVersion?: string | undefined;
}

/** A cluster in which nothing exists yet. */
export const EMPTY_CLUSTER: ClusterView = {
  get: () => undefined,
  labelledFor: () => [],
  certificate: () => undefined,
  account: () => undefined,
  serves: () => false,
  rbac: { bindings: () => [], rules: () => undefined },
};
