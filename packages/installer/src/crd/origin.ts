import type { CustomResourceDefinition } from '@olm-ts/api';
import { isConvertedBy, isNewer, isSameOperator, type CrdOwner } from './owner.ts';
import { recordedOwners } from './placement.ts';
import { crdStateOf, type CrdOrigin } from './state.ts';

type Crd = CustomResourceDefinition;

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
