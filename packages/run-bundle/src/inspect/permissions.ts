import { stat } from 'node:fs/promises';
import { kinds, typeMeta, type KubeObject, type PolicyRule } from '@olm-ts/api';
import { rightsToInstall, type ObjectSet } from '@olm-ts/applier';
import { isKind, type Rights } from '@olm-ts/installer';
import { boundedName } from '@olm-ts/naming';
import type { PullOptions } from '@olm-ts/oci';
import { objectSetOfBundles, ownerOfCsv } from '@olm-ts/v0-rules';
import { runClusterTask, type ClusterOptions, type ClusterTask } from '../cluster/cluster-task.ts';
import { OLM_SOURCES, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { parseInstallMode } from '../install/install-mode.ts';
import { loadBundle } from '../install/load-bundle.ts';
import { planGroup } from '../install/operator-group.ts';
import { findPlan } from './find.ts';
import { bundlesOfPackage } from './package-bundles.ts';
import { readPlanContent } from './plan-content.ts';

export interface PermissionsOptions extends ClusterOptions {
  /** Catalog directories or images, best first. By default, the cluster's CatalogSources. */
  readonly catalogs?: readonly string[] | undefined;
  /** The namespace of the global CatalogSources. Defaults to the Subscription's, then to `olm`. */
  readonly catalogNamespace?: string | undefined;
  /** Defaults to the OperatorGroup's `serviceAccountName`. */
  readonly serviceAccount?: string | undefined;
  /** As for `runBundle`. It matters only while the namespace has no OperatorGroup. */
  readonly installMode?: string | undefined;
  readonly pull?: PullOptions | undefined;
}

/** The account that installs, and what to apply so that it can. */
export interface Permissions {
  readonly serviceAccount: string;
  /** The CSVs that the rights are for, dependencies included. */
  readonly csvs: readonly string[];
  readonly objects: readonly KubeObject[];
}

const DEFAULT_ACCOUNT = 'installer';

/**
 * The RBAC that an OperatorGroup's `serviceAccountName` needs to install a `package[/channel][@version]`
 * with its dependencies, or a bundle. It only reads.
 */
export function permissionsFor(target: string, options: PermissionsOptions): Promise<Permissions> {
  return runClusterTask(options, async (task, namespace) => {
    const asked = options.installMode
      ? parseInstallMode(options.installMode, namespace)
      : undefined;
    task.step(`Reading namespace ${namespace}`);
    const snapshot = await readSnapshot(task, namespace, OLM_SOURCES);
    const { name, set } = await findObjects(task, target, { ...options, namespace }, snapshot);
    const csvs = set.owners.map(({ csv }) => csv);
    const local = snapshot.operatorGroups;
    const { group, targets } = await planGroup(task, namespace, csvs, { local, asked });
    const rights = await rightsToInstall(task, set, targets);

    const scoped = group.spec?.serviceAccountName;
    const serviceAccount = options.serviceAccount ?? (scoped || DEFAULT_ACCOUNT);
    if (scoped !== serviceAccount)
      task.warn(
        `These rights apply once the OperatorGroup of ${namespace} has "serviceAccountName: ${serviceAccount}".`,
      );
    const account = {
      ...typeMeta(kinds.ServiceAccount),
      metadata: { name: serviceAccount, namespace },
    };
    const objects = [account, ...granting(rights, account.metadata, name)];
    return { serviceAccount, csvs: csvs.map(({ metadata }) => metadata.name), objects };
  });
}

async function findObjects(
  task: ClusterTask,
  target: string,
  options: PermissionsOptions & { readonly namespace: string },
  snapshot: Snapshot,
): Promise<{ name: string; set: ObjectSet }> {
  const { namespace } = options;
  // An image has a host or a tag. A package's folder nearby is no bundle, and must not hide the package.
  const isPackage = /^[^./:@]+([/@][^:]*)?$/.test(target) && !(await isBundleFolder(target));
  if (!isPackage) {
    const bundle = await loadBundle(task, target, options.pull);
    return { name: bundle.package, set: objectSetOfBundles([bundle], namespace) };
  }

  // A plan that waits has the very content that is to be installed, whatever kind its catalog is.
  const plan = options.catalogs?.length ? undefined : findPlan(snapshot, target);
  if (plan?.status?.plan?.length && plan.status.phase !== 'Complete') {
    const objects = await readPlanContent(task, plan);
    const owners = objects.flatMap(({ object }) =>
      isKind(object, kinds.ClusterServiceVersion) ? ownerOfCsv(object) : [],
    );
    return { name: target, set: { namespace, objects, owners } };
  }

  const { name, bundles } = await bundlesOfPackage(task, target, options, snapshot);
  const set = objectSetOfBundles(bundles, namespace);
  // Each dependency gets a Subscription of its own.
  const subscription = { object: { ...typeMeta(kinds.Subscription), metadata: { name } } };
  return {
    name,
    set: { ...set, objects: [...set.objects, ...(bundles.length > 1 ? [subscription] : [])] },
  };
}

/** A role and its binding for each place, named so that no other install's are overwritten. */
function granting(
  rights: Rights,
  account: { name: string; namespace: string },
  packageName: string,
) {
  const name = boundedName([`${account.namespace}.${account.name}.installs.${packageName}`]);
  const subjects = [{ kind: 'ServiceAccount', ...account }];
  const pair = (namespace: string, rules: readonly PolicyRule[]) => {
    const [role, binding] = namespace
      ? [kinds.Role, kinds.RoleBinding]
      : [kinds.ClusterRole, kinds.ClusterRoleBinding];
    const metadata = { name, ...(namespace && { namespace }) };
    const roleRef = { apiGroup: role.group, kind: role.kind, name };
    return [
      { ...typeMeta(role), metadata, rules },
      { ...typeMeta(binding), metadata, roleRef, subjects },
    ];
  };
  return [...rights].flatMap(([namespace, rules]) => pair(namespace, rules));
}

const isBundleFolder = (path: string) => stat(`${path}/manifests`).then(Boolean, () => false);
