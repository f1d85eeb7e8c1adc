import { kinds, type PolicyRule } from '@olm-ts/api';
import {
  componentsOf,
  coversRule,
  installerRights,
  rightsBeyond,
  type Rights,
} from '@olm-ts/installer';
import { ignoring, isForbidden } from '@olm-ts/kube';
import { isForeignCrd, type Targets } from '@olm-ts/tenancy';
import { asCrd, locateAll } from './locate.ts';
import type { Access, ObjectSet, Writer } from './objects.ts';

/** No namespace has this name, so a review there finds only what is held cluster-wide. */
const NOWHERE = 'cluster.wide';

/**
 * What an account needs to install a set of objects for a group with these targets. It only reads.
 * `withCrds` also counts the CRDs that OLM would write for a Subscription's account.
 */
export async function rightsToInstall(
  access: Access,
  set: ObjectSet,
  targets: Targets,
  { withCrds = false } = {},
): Promise<Rights> {
  const { client, signal } = access;
  const objects = [];
  for (const { object, type } of await locateAll(access, set.objects)) {
    if (!type) continue;
    if (asCrd(object) && !withCrds) {
      const live = await client
        .get(kinds.CustomResourceDefinition, object.metadata, { metadataOnly: true, signal })
        .catch(ignoring(isForbidden));
      if (!isForeignCrd(object.metadata.name, live)) continue;
    }
    objects.push({ object, type });
  }
  const csvs = set.owners.map(({ csv }) => csv);
  return installerRights({ namespace: set.namespace, targets, csvs, objects });
}

type Action = Partial<Record<'verb' | 'group' | 'resource' | 'name' | 'namespace', string>>;

/** Whether the API server would let the client do this. */
export async function mayDo({ client, signal }: Access, action: Action): Promise<boolean> {
  const review = await client.request<{ status: { allowed: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    body: { spec: { resourceAttributes: action } },
    signal,
  });
  return review.status.allowed;
}

interface RulesReview {
  readonly status: {
    readonly resourceRules?: PolicyRule[] | null;
    readonly nonResourceRules?: PolicyRule[] | null;
    readonly incomplete?: boolean;
  };
}

/**
 * What the writer's `installer` lacks of `rightsToInstall`. It `blocks` if the plan could run, but an
 * operator's own objects could then not be created. Undefined if the API server cannot list rights.
 */
export async function missingRights(
  writer: Writer,
  set: ObjectSet,
  targets: Targets,
  options?: { withCrds: boolean },
) {
  const { installer, signal } = writer;
  const needed = await rightsToInstall(writer, set, targets, options);
  const held = new Map<string, PolicyRule[]>();
  for (const place of new Set(['', set.namespace, ...needed.keys()])) {
    const review = await installer
      .request<RulesReview>({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/selfsubjectrulesreviews',
        body: { spec: { namespace: place || NOWHERE } },
        signal,
      })
      .catch(ignoring(isForbidden));
    if (!review || review.status.incomplete) return undefined;
    const { resourceRules, nonResourceRules } = review.status;
    held.set(place, [...(resourceRules ?? []), ...(nonResourceRules ?? [])]);
  }
  const heldIn = (place = '') => held.get(place) ?? held.get('') ?? [];
  const blocks = set.owners
    .flatMap(({ csv }) => componentsOf(csv))
    .some(({ object, type }) => {
      const creation = { apiGroups: [type.group], resources: [type.plural], verbs: ['create'] };
      return !coversRule(heldIn(object.metadata.namespace), creation);
    });
  return { rights: rightsBeyond(needed, heldIn), blocks };
}
