import { kinds, labelledOwner, type KubeObject } from '@olm-ts/api';
import { relatedImagesOf } from '@olm-ts/bundle/properties';
import { identityOf } from '../plan/bundle-objects.ts';
import { accessOf, accountHolder, grantsBeyond, type Access, type Grant } from './grants.ts';
import { objectChanges, type ObjectChange } from './objects.ts';
import { powersBeyond, powersOf, type Power } from './powers.ts';
import { workloadsOf, type Release, type Surroundings } from './release.ts';

/** What `upgradeChanges` finds. */
export interface UpgradeChanges {
  /** RBAC rules as they really apply. A rule that is only reworded is neither gained nor lost. */
  readonly permissions: { readonly gained: readonly Grant[]; readonly lost: readonly Grant[] };
  readonly powers: { readonly gained: readonly Power[]; readonly lost: readonly Power[] };
  readonly images: { readonly added: readonly string[]; readonly removed: readonly string[] };
  readonly objects: readonly ObjectChange[];
}

/** The cluster's RBAC without what the two releases bring, which each side accounts for itself. */
function othersRbac(releases: readonly Release[], { rbac, namespace }: Surroundings): KubeObject[] {
  const shipped = new Set(releases.flatMap(({ manifests }) => manifests.map(identityOf)));
  const names = releases.flatMap(({ csv }) => csv?.metadata.name ?? []);
  const isGenerated = ({ kind, metadata }: KubeObject) => {
    // A role stays in view, since a bundle may bind it to somebody else.
    if (!kind.endsWith('Binding')) return false;
    const owner = labelledOwner(metadata, kinds.ClusterServiceVersion.kind);
    if (owner?.namespace === namespace && names.includes(owner.name)) return true;
    // The owner is the CSV, or its OperatorCondition, which has the same name.
    return metadata.ownerReferences?.some(({ name }) => names.includes(name)) ?? false;
  };
  return rbac.filter((each) => !shipped.has(identityOf(each)) && !isGenerated(each));
}

/** Pods that get more by running as another account, even if no account gains anything. */
function accountSwitches(
  [before, after]: readonly [Release, Release],
  [had, has]: readonly [Access, Access],
  { rbacIsPartial }: Surroundings,
): Power[] {
  const formerly = workloadsOf(before);
  const grantsTo = ({ grants }: Access, accounts: readonly string[]) =>
    grants
      .filter(({ holder }) => accounts.map(accountHolder).includes(holder))
      .map((grant) => ({ ...grant, holder: '' }));
  return workloadsOf(after).flatMap(({ name, account }): Power[] => {
    const same = formerly.filter((each) => each.name === name);
    const accounts = [...new Set((same.length > 0 ? same : formerly).map((each) => each.account))];
    if (accounts.includes(account)) return [];
    const isStronger = grantsBeyond(grantsTo(has, [account]), grantsTo(had, accounts)).length > 0;
    const isUnknown =
      rbacIsPartial === true ||
      has.unresolved.some(({ subject }) => subject === accountHolder(account));
    if (!isUnknown && (!isStronger || accounts.length === 0)) return [];
    const verdict =
      isStronger && accounts.length > 0
        ? `which may do more than ${accounts.join(', ')}`
        : 'whose rights are not all known';
    const text = `runs as ServiceAccount ${account}, ${verdict}`;
    return [{ kind: 'account', subject: `Deployment ${name}`, text }];
  });
}

function imagesOf({ csv }: Release): string[] {
  return [...new Set(csv ? relatedImagesOf({ csv }).map(({ image }) => image) : [])];
}

/** What changes when `after` takes the place of `before`. Each may be a bundle's objects or live ones. */
export function upgradeChanges(
  before: Release,
  after: Release,
  surroundings: Surroundings,
): UpgradeChanges {
  const around = { ...surroundings, rbac: othersRbac([before, after], surroundings) };
  const [had, has] = [accessOf(before, around), accessOf(after, around)];
  const oldPowers = [...had.unresolved, ...powersOf(before, around)];
  const newPowers = [...has.unresolved, ...powersOf(after, around)];
  const [oldImages, newImages] = [imagesOf(before), imagesOf(after)];
  return {
    permissions: {
      gained: grantsBeyond(has.grants, had.grants),
      lost: grantsBeyond(had.grants, has.grants),
    },
    powers: {
      gained: [
        ...accountSwitches([before, after], [had, has], around),
        ...powersBeyond(newPowers, oldPowers),
      ],
      lost: powersBeyond(oldPowers, newPowers),
    },
    images: {
      added: newImages.filter((image) => !oldImages.includes(image)),
      removed: oldImages.filter((image) => !newImages.includes(image)),
    },
    objects: objectChanges(before, after),
  };
}
