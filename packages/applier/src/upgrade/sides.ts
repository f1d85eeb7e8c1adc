// The bundle of an installed version is not kept. So the old side of a diff is what the cluster
// holds, and the new side is what OLM would make of that.
import {
  apiVersionOf,
  kinds,
  labelledOwner,
  type ClusterServiceVersion,
  type InstallPlan,
  type KubeObject,
  type Manifest,
  type ResourceType,
} from '@olm-ts/api';
import { USUAL_API_VERSIONS } from '@olm-ts/bundle';
import {
  csvObjects,
  generatedRbac,
  identityOf,
  isKind,
  isMadeFromCsv,
  operatorNamesOf,
} from '@olm-ts/installer';
import { ignoring, isForbidden, isNotFound } from '@olm-ts/kube';
import { kindOfStep } from '@olm-ts/v0-rules';
import type { Access } from '../objects.ts';
import { previewObject } from '../write-object.ts';

/** A version that is to take the place of what is installed, if anything is. */
export interface Upgrade {
  readonly namespace: string;
  readonly installed: ClusterServiceVersion | undefined;
  readonly csv: ClusterServiceVersion;
  readonly manifests: readonly Manifest[];
  /** The namespace's plans, among which may be the one that made `installed`. */
  readonly plans?: readonly InstallPlan[];
  /** What that plan shipped, which stands in for objects that the caller may not read. */
  readonly shippedBy?: (plan: InstallPlan) => Promise<KubeObject[]>;
  /** The other objects of the bundle of `installed`, where no plan tells them. */
  readonly formerly?: readonly KubeObject[];
}

interface Sides {
  readonly before: KubeObject[];
  readonly after: KubeObject[];
  /** The identities of the objects of which the old state could not be read. */
  readonly unread: Set<string>;
  readonly unknown: string[];
}

const CSV = kinds.ClusterServiceVersion.kind;

function planThatMade({ installed, plans = [] }: Upgrade): InstallPlan | undefined {
  return plans
    .filter(({ status }) => status?.phase === 'Complete')
    .filter(({ spec }) => spec.clusterServiceVersionNames.includes(installed?.metadata.name ?? ''))
    .sort((a, b) => (b.spec.generation ?? 0) - (a.spec.generation ?? 0))[0];
}

/** The kinds and names of the objects that a plan wrote for a CSV. */
function namedBy(plan: InstallPlan, { metadata }: ClusterServiceVersion): KubeObject[] {
  return (plan.status?.plan ?? [])
    .filter(({ resolving }) => resolving === metadata.name)
    .map((step) => ({
      apiVersion: apiVersionOf(step.resource),
      kind: kindOfStep(step),
      metadata: { name: step.resource.name },
    }))
    .filter(({ kind }) => kind !== CSV && kind !== kinds.Subscription.kind);
}

/** Without its plan, the objects that carry an install's label and name its CSV as their owner. */
async function ownedBy(
  { client, signal }: Access,
  csv: ClusterServiceVersion,
): Promise<KubeObject[]> {
  const { name, namespace, uid } = csv.metadata;
  const [operator] = operatorNamesOf(csv.metadata);
  const labelSelector = operator && `operators.coreos.com/${operator}`;
  const madeByCsv = new Set(csvObjects(csv).map(identityOf));
  const isOwned = ({ metadata }: KubeObject) => {
    const owner = labelledOwner(metadata, CSV);
    return metadata.namespace
      ? metadata.ownerReferences?.some((each) => each.uid === uid)
      : owner?.name === name &&
          owner.namespace === namespace &&
          !metadata.labels?.['olm.promotedFrom'];
  };
  const lists = [...USUAL_API_VERSIONS].map(async ([kind, apiVersion]) => {
    const type = await client.discover(apiVersion, kind, { signal });
    if (!type || kind === CSV || kind === kinds.CustomResourceDefinition.kind) return [];
    const where = { namespace: type.namespaced ? namespace : undefined, labelSelector, signal };
    return (await client.list(type, where).catch(ignoring(isForbidden, isNotFound))) ?? [];
  });
  return (await Promise.all(lists))
    .flat()
    .filter((each) => isOwned(each) && !madeByCsv.has(identityOf(each)));
}

/** Both sides of every object but the CSV. A CRD is returned as it is and as it is shipped. */
export async function readSides(access: Access, upgrade: Upgrade): Promise<Sides> {
  const { client, signal } = access;
  const { namespace, installed, manifests } = upgrade;
  const sides: Sides = { before: [], after: [], unread: new Set(), unknown: [] };
  const lastPlan = planThatMade(upgrade);
  let lastShipped: Promise<KubeObject[]> | undefined;
  const asShipped: string[] = [];

  async function readOld(object: KubeObject) {
    const { apiVersion, kind, metadata } = object;
    const type = (await client.discover(apiVersion, kind, { signal })) as
      ResourceType<Manifest> | undefined;
    try {
      const live = type && (await client.get(type, { name: metadata.name, namespace }, { signal }));
      return { type, live, old: live };
    } catch (error) {
      if (!isForbidden(error)) throw error;
      lastShipped ??= lastPlan && upgrade.shippedBy?.(lastPlan);
      const old = (await lastShipped)?.find((each) => identityOf(each) === identityOf(object));
      if (old) asShipped.push(`${kind} ${metadata.name}`);
      else sides.unread.add(identityOf(object));
      return { old };
    }
  }

  for (const object of manifests) {
    const { type, live, old } = await readOld(object);
    if (old) sides.before.push(old);
    const merges = type && live && !isKind(object, kinds.CustomResourceDefinition);
    sides.after.push(merges ? await previewObject(access, type, object, live) : object);
  }

  if (installed) {
    const staying = new Set(manifests.map(identityOf));
    const isGenerated = isMadeFromCsv(installed);
    const generated = new Set(generatedRbac(installed).filter(isGenerated).map(identityOf));
    const formerly =
      upgrade.formerly ??
      (lastPlan ? namedBy(lastPlan, installed) : await ownedBy(access, installed));
    for (const object of formerly) {
      if (staying.has(identityOf(object)) || generated.has(identityOf(object))) continue;
      const { old } = await readOld(object);
      if (old ?? sides.unread.has(identityOf(object))) sides.before.push(old ?? object);
    }
    if (!lastPlan && !upgrade.formerly)
      sides.unknown.push(
        `The plan that installed ${installed.metadata.name} is gone, so removed objects were found by their owner, among those that you may list.`,
      );
  }

  if (asShipped.length > 0)
    sides.unknown.push(
      `You may not read ${asShipped.join(', ')}. The old side is what the last plan shipped, which somebody may have changed since.`,
    );
  if (sides.unread.size > 0)
    sides.unknown.push(
      `You may not read ${[...sides.unread].map((each) => each.replace('/', ' ')).join(', ')}. All that the new version ships in them is shown as gained, though it may be there already.`,
    );
  return sides;
}
