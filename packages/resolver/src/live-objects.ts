import {
  ANNOTATIONS,
  declaredApis,
  isCopiedCsv,
  type ClusterServiceVersion,
  type Property,
  type Subscription,
} from '@olm-ts/api';
import { packageProperty } from './properties.ts';
import type { InstalledOperator, SubscriptionRequest } from './request.ts';
import { brokenFrom, hasRun, parseProperties, successionOf } from './succession.ts';

/** The parts of a CSV that resolution reads, so that a cache can drop the rest. */
type ObservedCsv = Pick<ClusterServiceVersion, 'metadata' | 'status'> & {
  readonly spec: Pick<
    ClusterServiceVersion['spec'],
    'version' | 'replaces' | 'customresourcedefinitions' | 'apiservicedefinitions'
  >;
};

export interface LiveObjects {
  readonly subscriptions: readonly Pick<Subscription, 'metadata' | 'spec' | 'status'>[];
  readonly csvs: readonly ObservedCsv[];
  /** The OperatorGroup's `upgradeStrategy` is `TechPreviewUnsafeFailForward`. */
  readonly failForward?: boolean;
  /** Without it, only a CSV whose rollout has timed out counts as broken. */
  readonly now?: Date;
}

/**
 * Turns one namespace's objects into `subscriptions` and `installed` for `resolve`.
 *
 * Copies are left out. So is a CSV that another replaces. A Subscription is held at its CSV until
 * that has run and replaced the older ones, or is broken: each step of a channel may be a migration.
 * A Subscription whose status was lost is linked to the unclaimed CSV of its package.
 */
export function fromLiveObjects({ subscriptions, csvs, failForward = false, now }: LiveObjects): {
  subscriptions: (SubscriptionRequest & { readonly name: string })[];
  installed: InstalledOperator[];
} {
  const chains = successionOf(csvs.filter((csv) => !isCopiedCsv(csv)));
  // Where people have replaced one CSV by several, the youngest counts.
  const latest = new Map(
    chains.toReversed().flatMap((chain) => chain.map((csv) => [csv.metadata.name, chain[0]])),
  );
  const operators = chains.map(([head]) => installedOperator(head));
  const isBroken = (csv: ObservedCsv) =>
    (failForward && csv.status?.phase === 'Failed') ||
    (brokenFrom(csv) ?? Infinity) <= (now?.getTime() ?? 0);

  const named = subscriptions.map(
    ({ status }) => latest.get(status?.installedCSV ?? '') ?? latest.get(status?.currentCSV ?? ''),
  );
  const claimed = new Set(named.map((csv) => csv?.metadata.name));
  const unclaimed = new Map(
    operators
      .filter(({ name }) => !claimed.has(name))
      .map(({ name, properties }) => [packageProperty(properties)?.name, latest.get(name)]),
  );

  const requests = subscriptions.map(({ metadata, spec }, index) => {
    const csv = named[index] ?? unclaimed.get(spec.name);
    const older = chains.find(([head]) => head === csv)?.slice(1) ?? [];
    const isRolledOut = !csv || (older.length === 0 && hasRun(csv));
    return {
      name: metadata.name,
      package: spec.name,
      channel: spec.channel,
      source: spec.source,
      sourceNamespace: spec.sourceNamespace,
      startingCSV: spec.startingCSV,
      version: spec.version,
      installedCSV: csv?.metadata.name,
      forwardOnly: true,
      hold: !isRolledOut && !isBroken(csv),
      ...(!isRolledOut &&
        csv.status?.phase !== 'Succeeded' && { takingOverFrom: older.map(installedOperator) }),
    };
  });
  const installed = operators.map((operator) => {
    const managers = requests.filter(({ installedCSV }) => installedCSV === operator.name);
    const [only, ...others] = new Set(managers.map((request) => request.package));
    return others.length > 0 ? operator : { ...operator, package: only };
  });
  return { subscriptions: requests, installed };
}

function installedOperator({ metadata, spec }: ObservedCsv): InstalledOperator {
  const identity = { name: metadata.name, version: spec.version ?? '0.0.0' };
  const annotation = metadata.annotations?.[ANNOTATIONS.properties];
  if (annotation === undefined) return { ...identity, properties: inferProperties(spec) };
  const properties = parseProperties(annotation);
  if (properties) return { ...identity, properties };
  return {
    ...identity,
    properties: inferProperties(spec),
    problem: `its annotation ${ANNOTATIONS.properties} is not JSON like {"properties":[{"type":…,"value":…}]}`,
  };
}

function inferProperties(spec: ObservedCsv['spec']): Property[] {
  return [
    ...declaredApis(spec, 'owned').map((value) => ({ type: 'olm.gvk', value })),
    ...declaredApis(spec, 'required').map((value) => ({ type: 'olm.gvk.required', value })),
  ];
}
