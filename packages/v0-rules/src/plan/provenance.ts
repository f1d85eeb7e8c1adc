// A plan may be written by hand, so what its steps say of their content proves nothing.
import { keyOf, kinds, type PlanStep } from '@olm-ts/api';
import type { CrdOrigin } from '@olm-ts/installer/crd';
import { hasChecksum, InvalidStepError, type StepObject } from './steps.ts';

/** The namespaces whose catalogs a plan may use: its own, and the one that only administrators write. */
export interface PlanNamespaces {
  readonly namespace: string;
  readonly globalNamespace: string;
}

/** Whether a step's bundle may be installed as it is stored. Throws if the plan may not use it. */
export function isTrusted(
  steps: readonly PlanStep[],
  step: PlanStep,
  storedIn: string,
  { namespace, globalNamespace }: PlanNamespaces,
): boolean {
  if (storedIn === globalNamespace) return true;
  // Upstream's plans have no checksum, so nothing shows who wrote the ConfigMap that they name.
  if (storedIn === namespace) return hasChecksum(steps, step);
  const cause = `refers to namespace ${storedIn}, whose catalogs this one cannot see`;
  throw new InvalidStepError(step, cause);
}

/** Where a CSV's CRDs are from: a package only if all of it is one bundle of the global catalogs. */
export function originOf(
  csvName: string,
  loaded: readonly StepObject[],
  visible: PlanNamespaces,
): CrdOrigin {
  const sources = loaded
    .filter(({ step, object: { kind, metadata }, source }) =>
      kind === kinds.ClusterServiceVersion.kind
        ? metadata.name === csvName || step.resolving === csvName
        : step.resolving === csvName && (kind === kinds.CustomResourceDefinition.kind || source),
    )
    .map(({ source }) => source);
  const [first] = sources;
  const isGlobal =
    first?.namespace === visible.globalNamespace &&
    first.csvName === csvName &&
    sources.every((source) => source && keyOf(source) === keyOf(first));
  return isGlobal ? { package: first.package } : { namespace: visible.namespace };
}
