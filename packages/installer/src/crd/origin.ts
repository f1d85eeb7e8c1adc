import { ANNOTATIONS, keyOf, MANAGED, parseKey, type ObjectName } from '@olm-ts/api';
import { installedAlongsideKey } from '@olm-ts/naming';
import type { CrdWrite } from './decision.ts';
import { isConvertedBy, isNewer, isSameOperator, type CrdOwner } from './owner.ts';
import { CRD_STATE, crdStateOf, SUPPLIED_BY, type CrdOrigin } from './state.ts';
import type { Crd } from './versions.ts';

const isOwnerRecord = (key: string) => key.startsWith(ANNOTATIONS.installedAlongsidePrefix);

/** The installs that an object's `installed-alongside` records name, whether or not they still exist. */
export function recordedOwners({ metadata }: Pick<Crd, 'metadata'>): ObjectName[] {
  return Object.entries(metadata.annotations ?? {})
    .filter(([key]) => isOwnerRecord(key))
    .map(([, value]) => parseKey(value));
}

/** A CRD with that spec and a record of each live owner. It never gets an owner reference. */
export function placeCrd({ live, wanted, owner, others }: CrdWrite, spec: Crd['spec']): Crd {
  const { [CRD_STATE]: forged, ...shipped } = wanted.metadata.annotations ?? {};
  const { [SUPPLIED_BY]: claimed, ...labels } = wanted.metadata.labels ?? {};
  const annotations = Object.entries({ ...live?.metadata.annotations, ...shipped });
  const records = [...others, ...(owner ? [owner] : [])].map(
    (each) => [installedAlongsideKey(each), keyOf(each)] as const,
  );
  return {
    apiVersion: wanted.apiVersion,
    kind: wanted.kind,
    metadata: {
      ...live?.metadata,
      name: wanted.metadata.name,
      labels: { ...live?.metadata.labels, ...labels, ...MANAGED },
      annotations: Object.fromEntries([
        ...annotations.filter(([key]) => !isOwnerRecord(key)),
        ...records,
      ]),
    },
    spec,
    ...(live && { status: live.status }),
  };
}

/** The installs that defined a CRD, whether or not they still exist. */
function definersOf(live: Crd): CrdOwner[] {
  const { definedBy } = crdStateOf(live);
  const recorded = recordedOwners(live).map(({ name, namespace = '' }) => ({
    name,
    namespace,
    version: /[.-]v?(\d+\.\d.*)$/.exec(name)?.[1],
    uses: [],
  }));
  if (!definedBy) return recorded;
  const namespace = recorded.find(({ name }) => name === definedBy.name)?.namespace ?? '';
  return [{ ...definedBy, namespace, uses: [] }];
}

/** Whether a live CRD came from the same place as the install that wants to write it. */
export function isOwnCrd(live: Crd, owner: CrdOwner | undefined, wanted: CrdOrigin): boolean {
  const { origin } = crdStateOf(live);
  if (origin) return origin.package === wanted.package && origin.namespace === wanted.namespace;
  // Upstream and earlier releases recorded only who installed it.
  if (wanted.package)
    return !!owner && definersOf(live).some((each) => isSameOperator(each, owner));
  const recorded = recordedOwners(live);
  return recorded.length > 0 && recorded.every(({ namespace }) => namespace === wanted.namespace);
}

/**
 * Whether OLM lends its rights to a scoped install for a live CRD. A namespace's own CRD is its own
 * to convert, but a converter for a global operator would see the objects of every namespace.
 */
export function mayBorrowRights(
  live: Crd,
  next: Crd,
  owner: CrdOwner | undefined,
  origin: CrdOrigin,
) {
  const redirects = owner && isConvertedBy(next, owner) && !isConvertedBy(live, owner);
  return isOwnCrd(live, owner, origin) && !(origin.package && redirects);
}

/** The later release that defined a CRD. Its objects may remain anywhere, even if it has gone. */
export function laterDefiner(live: Crd, owner: CrdOwner): CrdOwner | undefined {
  return definersOf(live).find((each) => isNewer(each, owner));
}
