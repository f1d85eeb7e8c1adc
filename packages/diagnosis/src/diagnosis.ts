import {
  keyOf,
  type CatalogSource,
  type ClusterServiceVersion,
  type Deployment,
  type Event,
  type InstallPlan,
  type KubeObject,
  type OperatorGroup,
  type Pod,
  type Subscription,
} from '@olm-ts/api';

/** The stages of an install, in order, and its end. */
export type Stage =
  | 'operator group'
  | 'catalog'
  | 'resolution'
  | 'unpacking'
  | 'approval'
  | 'install plan'
  | 'requirements'
  | 'rollout'
  | 'removal';

/** What blocks an install. The same state always gives the same text. */
export interface Diagnosis {
  readonly stage: Stage;
  /** A CamelCase word, fit for a condition's reason. */
  readonly reason: string;
  readonly object: { readonly kind: string; readonly name: string; readonly namespace?: string };
  readonly cause: string;
  readonly remedy: string;
  /** True if waiting will not help: someone has to change something. */
  readonly certain: boolean;
  /** The container of the pod in `object` whose log tells more. */
  readonly container?: string;
}

/** A diagnosis before it is tied to a stage and an object. */
export type Finding = Omit<Diagnosis, 'stage' | 'object'>;

/** Pods and events may include unrelated ones. Without them, causes are less exact. */
export interface Workloads {
  readonly deployments?: readonly Deployment[] | undefined;
  readonly pods?: readonly Pod[] | undefined;
  readonly events?: readonly Event[] | undefined;
}

/** A Subscription and the objects around it. Leave out those that do not exist. */
export interface Observed extends Workloads {
  readonly subscription: Subscription;
  /** Every OperatorGroup in the Subscription's namespace. */
  readonly operatorGroups: readonly OperatorGroup[];
  readonly catalogSource?: CatalogSource | undefined;
  /** The plan that `status.installPlanRef` names. */
  readonly installPlan?: InstallPlan | undefined;
  /** Earlier plans that could not be installed. They make the cause more exact. */
  readonly refusedPlans?: readonly InstallPlan[] | undefined;
  /** The CSV that `status.currentCSV` names if it exists, else that of `status.installedCSV`. */
  readonly csv?: ClusterServiceVersion | undefined;
  /** The CSV that must succeed, for callers who know it before the Subscription does. */
  readonly wantedCsv?: string | undefined;
}

export function about(stage: Stage, { kind, metadata }: KubeObject, finding: Finding): Diagnosis {
  const { name, namespace } = metadata;
  return { stage, object: { kind, name, namespace }, ...finding };
}

/** One paragraph with the object, the cause and the way out. */
export function describeDiagnosis({ object, cause, remedy }: Diagnosis): string {
  const stop = /[.!?]$/.test(cause) ? '' : '.';
  return `${object.kind} ${keyOf(object)}: ${cause}${stop} ${remedy}`;
}
