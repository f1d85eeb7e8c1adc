import {
  keyOf,
  type CustomResourceDefinition,
  type KubeObject,
  type Subscription,
} from '@olm-ts/api';
import { awaitsApproval, raisedOn } from '@olm-ts/diagnosis';
import { crdStateOf } from '@olm-ts/installer/crd';
import { isHeldByNeighbour, isManual, RELEASE_HOLD } from '@olm-ts/v0-rules';
import { planOf, type Snapshot } from '../../cluster/snapshot.ts';
import type { TaskOptions } from '../../task.ts';
import type { OlmStatus } from '../olm-status.ts';
import { isOurUnfinishedPlan } from './hand-back.ts';
import { packageServerName } from './package-server.ts';
import type { SavedOlm } from './saved-olm.ts';
import { isChunkCatalog } from './serve-catalogs.ts';

export interface Difference {
  readonly message: string;
  /** As `namespace/name`. Empty if it concerns the whole cluster. */
  readonly objects: readonly string[];
}

export interface MigrationReport {
  readonly to: 'olm-ts' | 'upstream';
  readonly namespace: string;
  readonly upstreamImage: string | undefined;
  readonly operators: readonly { name: string; phase: string | undefined }[];
  readonly catalogs: readonly string[];
  readonly waitingPlans: readonly { name: string; csvs: readonly string[] }[];
  readonly differences: readonly Difference[];
}

/** The kinds that a report is made from. */
export const REPORTED = ['subscriptions', 'installPlans', 'csvs', 'catalogSources'] as const;

const MANAGER_MARKS = /^(meta\.helm\.sh|argocd\.argoproj\.io|\w+\.toolkit\.fluxcd\.io)\//;

const always = (message: string): Difference[] => [{ message, objects: [] }];
const concerning = (objects: readonly KubeObject[], message: string): Difference[] =>
  objects.length > 0 ? [{ message, objects: objects.map(({ metadata }) => keyOf(metadata)) }] : [];
const neighboursOf = ({ subscriptions }: Snapshot, { metadata }: Subscription) =>
  subscriptions.filter((each) => each.metadata.namespace === metadata.namespace);

function operatorsIn({ csvs }: Snapshot, { namespace }: SavedOlm) {
  return csvs.filter(({ metadata }) => keyOf(metadata) !== keyOf(packageServerName(namespace)));
}

function underOurs(seen: Snapshot, saved: SavedOlm): Difference[] {
  const isManaged = ({ metadata: { labels, annotations } }: KubeObject) =>
    Object.keys({ ...labels, ...annotations }).some((key) => MANAGER_MARKS.test(key));
  return [
    ...concerning(
      saved.deployments.filter(isManaged),
      "Helm, Argo CD or Flux manages these Deployments. Stop it from syncing them, and never let it uninstall or prune them: that deletes OLM's namespaces with their operators.",
    ),
    ...concerning(
      seen.subscriptions.filter((each) => isHeldByNeighbour(each, neighboursOf(seen, each))),
      `These Automatic Subscriptions stay held by a Manual neighbour until you annotate them with ${RELEASE_HOLD}=true. New ones are not held.`,
    ),
    ...concerning(
      seen.subscriptions.filter(
        (each) =>
          !isManual(each) &&
          !neighboursOf(seen, each).some(isManual) &&
          neighboursOf(seen, each).some((other) => isStuck(seen, other)),
      ),
      'These Automatic Subscriptions are in a namespace where resolution or a plan has failed. Each now succeeds or fails by itself, and failed plans are tried again, so they may upgrade. Make them Manual first to prevent that.',
    ),
    ...concerning(
      operatorsIn(seen, saved).filter(({ status }) => status?.phase !== 'Succeeded'),
      'These operators are not healthy. Their installs carry on, which may restart their pods.',
    ),
    ...always(
      "Catalogs and bundles are still pulled by the nodes (--pull=node), which must be able to pull the controller's image in every namespace that has a catalog.",
    ),
    ...always(
      'Copied CSVs are slimmed in place to what kubectl and consoles read. They lose their pod templates and RBAC rules. Past 50 MiB on a cluster with no console they keep only what lists need, unless the OLMConfig sets copiedCSVDetail: Console.',
    ),
    ...always(
      'One Deployment, olm-operator, replaces olm-operator, catalog-operator and packageserver. The packageserver CSV goes, so "operator-sdk olm status" finds no OLM. Metrics are plain HTTP on its port 8080.',
    ),
  ];
}

function isStuck(seen: Snapshot, subscription: Subscription): boolean {
  const failures = ['ResolutionFailed', 'BundleUnpackFailed'];
  if (failures.some((type) => raisedOn(subscription, type))) return true;
  return planOf(seen, subscription)?.status?.phase === 'Failed';
}

function underUpstream(seen: Snapshot, crds: readonly CustomResourceDefinition[]): Difference[] {
  const having = (has: (subscription: Subscription) => unknown) => seen.subscriptions.filter(has);
  return [
    ...concerning(
      having(({ spec }) => spec.version),
      'These Subscriptions lose spec.version. Only their Manual approval holds them.',
    ),
    ...concerning(
      having(({ spec }) => spec.upgradePolicy),
      'These Subscriptions lose spec.upgradePolicy. Unless they are Manual, every upgrade then starts at once.',
    ),
    ...always(
      "The OLMConfig's upgradePolicy, packagePolicy and copiedCSVNamespaceSelector, if it has them, no longer apply.",
    ),
    ...concerning(
      having(({ spec }) => spec.deletionPolicy === 'Uninstall'),
      'These Subscriptions lose spec.deletionPolicy. Deleting one leaves its operator running.',
    ),
    ...concerning(
      having(
        ({ spec: { config } }) => config?.replicas ?? config?.args ?? config?.imagePullSecrets,
      ),
      'These Subscriptions lose spec.config.replicas, args and imagePullSecrets, which restarts their pods.',
    ),
    ...concerning(
      having((each) => !isManual(each) && neighboursOf(seen, each).some(isManual)),
      'These Automatic Subscriptions wait for approval whenever a Manual neighbour does.',
    ),
    ...concerning(
      seen.installPlans.filter(isOurUnfinishedPlan),
      'Upstream cannot read these unfinished InstallPlans. They are deleted and it plans anew, so an approval must be given again.',
    ),
    ...concerning(
      seen.catalogSources.filter(isChunkCatalog),
      'Upstream cannot read these catalogs of olm-run as they are stored. Each gets a pod that serves it.',
    ),
    ...concerning(
      crds.filter((crd) => Object.values(crdStateOf(crd).keptFields ?? {}).flat().length > 0),
      "These CRDs keep fields that their operator has dropped. Upstream's next upgrade of it removes them, with their values.",
    ),
    ...concerning(
      crds.filter((crd) => crdStateOf(crd).withdrawn?.length),
      'These CRDs do not serve all their versions until their operator is installed again.',
    ),
    ...always(
      'No Subscription has a Ready condition any more, copied CSVs return to full size, and the package API is away until packageserver has started.',
    ),
  ];
}

function findings(seen: Snapshot, saved: SavedOlm) {
  return {
    namespace: saved.namespace,
    upstreamImage: saved.deployments[0]?.spec?.template.spec?.containers[0]?.image,
    operators: operatorsIn(seen, saved).map(({ metadata, status }) => ({
      name: keyOf(metadata),
      phase: status?.phase,
    })),
    catalogs: seen.catalogSources.map(({ metadata }) => keyOf(metadata)),
    waitingPlans: seen.installPlans.filter(awaitsApproval).map(({ metadata, spec }) => ({
      name: keyOf(metadata),
      csvs: spec.clusterServiceVersionNames,
    })),
  };
}

export function reportTakeover(seen: Snapshot, saved: SavedOlm): MigrationReport {
  return { to: 'olm-ts', ...findings(seen, saved), differences: underOurs(seen, saved) };
}

export function reportReturn(
  seen: Snapshot,
  saved: SavedOlm,
  crds: readonly CustomResourceDefinition[],
): MigrationReport {
  return { to: 'upstream', ...findings(seen, saved), differences: underUpstream(seen, crds) };
}

export interface MigrationOptions extends TaskOptions {
  /** Stops after the report. */
  readonly dryRun?: boolean | undefined;
  /** Called once the checks have passed, before the first write. */
  readonly onReport?: ((report: MigrationReport) => void) | undefined;
}

export interface MigrationResult extends MigrationReport {
  /** The OLM that runs afterwards. A dry run has none. */
  readonly status?: OlmStatus;
}
