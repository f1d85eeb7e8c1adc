import { ANNOTATIONS, keyOf, type ClusterServiceVersion, type OperatorGroup } from '@olm-ts/api';
import { isGateReason, type TenancyProblem } from './problem.ts';
import {
  listedApis,
  listedKinds,
  providedApis,
  providedKinds,
  sortedSet,
  withoutVersion,
  type ApiProvider,
} from './provided-apis.ts';
import {
  annotatedTargets,
  statusNamespaces,
  targetsOf,
  type ListNamespaces,
  type Targets,
} from './targets.ts';

/** What tenancy decisions read of a cluster. */
export interface TenancyView {
  /** The OperatorGroups of all namespaces. */
  readonly groups: readonly OperatorGroup[];
  readonly listNamespaces: ListNamespaces;
  /** A namespace's CSVs, without copies. They decide who keeps an API that two groups list. */
  readonly listCsvs?: (namespace: string) => readonly ClusterServiceVersion[];
}

export interface ApiClaim {
  readonly problem?: TenancyProblem;
  /** What the group's `olm.providedAPIs` must become, if it must change. */
  readonly providedApis?: string[];
}

interface Claimant {
  readonly group: OperatorGroup;
  readonly targets: Targets;
}

/** Claims a CSV's APIs for its group, unless a group that shares a namespace has a better claim. */
export function claimApis(csv: ApiProvider, own: Claimant, view: TenancyView): ApiClaim {
  const wanted = providedApis(csv);
  const listed = listedApis(own.group);
  const unlisted = wanted.filter((api) => !listed.includes(api));
  const isStatic = own.group.spec?.staticProvidedAPIs;

  const lost = findLostApi(wanted, own, view);
  if (!lost) {
    if (unlisted.length === 0) return {};
    if (!isStatic) return { providedApis: sortedSet([...listed, ...unlisted]) };
    const remedy = `Add ${unlisted.join(',')} to the olm.providedAPIs annotation of ${nameOf(own.group)}.`;
    return { problem: staticProblem(remedy) };
  }

  const remedy =
    `Change the targets of ${nameOf(own.group)} or ${nameOf(lost.to)} so that they share no ` +
    `namespace, their own included, or remove one of the two providers of ${lost.api}.`;
  const problem: TenancyProblem = {
    reason: 'InterOperatorGroupOwnerConflict',
    message: `intersecting operatorgroups provide the same apis: ${nameOf(lost.to)} has ${lost.api}`,
    remedy,
  };
  if (unlisted.length > 0) return { problem };
  if (isStatic) return { problem: staticProblem(remedy) };
  return { problem, providedApis: listed.filter((api) => !wanted.includes(api)) };
}

function findLostApi(wanted: readonly string[], own: Claimant, view: TenancyView) {
  const kinds = new Set(wanted.map(withoutVersion));
  const kindNames = [...kinds].map((kind) => kind.replace(/\..*/, ''));
  const ownKinds = new Set(listedKinds(own.group));
  const losses = view.groups.flatMap((group) => {
    if (group.metadata.namespace === own.group.metadata.namespace) return [];
    // Most groups have nothing to do with these kinds, and their lists need not be parsed.
    const listed = group.metadata.annotations?.[ANNOTATIONS.providedApis] ?? '';
    if (!kindNames.some((name) => listed.includes(name))) return [];
    const contested = listedApis(group).filter((api) => kinds.has(withoutVersion(api)));
    if (contested.length === 0) return [];
    const rival = { group, targets: targetsOf(group, view.listNamespaces) };
    if (!intersect(own, rival)) return [];

    const api = contested.find((api) => {
      if (!ownKinds.has(withoutVersion(api))) return true;
      const [ours, theirs] = [standing(own, api, view), standing(rival, api, view)];
      // OLM v0 let two versions of a kind run side by side; such a pair is left running.
      if (!wanted.includes(api) && ours.settled && theirs.settled) return false;
      return theirs.precedence < ours.precedence;
    });
    return api === undefined ? [] : [{ api, to: group }];
  });
  return losses.sort((a, b) => nameOf(a.to).localeCompare(nameOf(b.to)))[0];
}

function intersect(a: Claimant, b: Claimant): boolean {
  if (a.targets === 'all' || b.targets === 'all') return true;
  const reach = new Set([a.group.metadata.namespace, ...a.targets]);
  return [b.group.metadata.namespace, ...b.targets].some((namespace) => reach.has(namespace));
}

/**
 * How strong a group's claim to an API is; the lower `precedence` wins, whoever is examined first.
 * A reservation comes first, then an operator whose targets did not just change, then the older.
 */
function standing({ group, targets }: Claimant, api: string, view: TenancyView) {
  const providers = (view.listCsvs?.(group.metadata.namespace) ?? []).filter((csv) =>
    providedKinds(csv).includes(withoutVersion(api)),
  );
  const running = providers.filter(({ status }) => status?.phase && !isGateReason(status.reason));
  const current = JSON.stringify(statusNamespaces(targets));
  const settled = running.some(
    (csv) => JSON.stringify(statusNamespaces(annotatedTargets(csv))) === current,
  );
  const [since = '~'] = providers.map(({ metadata }) => metadata.creationTimestamp ?? '~').sort();
  const merits = [group.spec?.staticProvidedAPIs, settled, running.length > 0];
  const ranks = merits.map((merit) => (merit ? 0 : 1));
  return { settled, precedence: [...ranks, since, keyOf(group.metadata)].join(' ') };
}

function staticProblem(remedy: string): TenancyProblem {
  return {
    reason: 'CannotModifyStaticOperatorGroupProvidedAPIs',
    message: 'static provided api operatorgroup cannot be modified by these apis',
    remedy,
  };
}

function nameOf(group: OperatorGroup): string {
  return `OperatorGroup ${keyOf(group.metadata)}`;
}
