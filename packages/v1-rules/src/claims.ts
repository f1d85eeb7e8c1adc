// What an extension shares with no other install, of either API: its package and its APIs.
import {
  ANNOTATIONS,
  declaredApis,
  keyOf,
  kinds,
  V1_LABELS,
  type ClusterExtension,
  type ClusterServiceVersion,
  type InstallPlan,
  type KubeObject,
  type Property,
} from '@olm-ts/api';
import { claimOf, type Claim } from '@olm-ts/installer';
import { fromLiveObjects, packageOf, type InstalledOperator } from '@olm-ts/resolver';
import type { ExtensionRecord } from './record.ts';

/** What an extension holds. During an upgrade, that is what both versions have. */
export function claimOfRecord(name: string, record: ExtensionRecord): Claim {
  const holder = `ClusterExtension ${name}`;
  const claims = [record.current, ...record.previous].map(({ outline }) =>
    claimOf(holder, outline),
  );
  return { holder, package: record.package, apis: claims.flatMap(({ apis }) => apis) };
}

/** What an installed extension holds while it has no record: its package, and the APIs with its label. */
export function claimOfLabels(
  { metadata: { name }, spec }: ClusterExtension,
  crdsAndApiServices: readonly KubeObject[],
): Claim {
  const apis = crdsAndApiServices
    .filter(({ metadata }) => metadata.labels?.[V1_LABELS.ownerName] === name)
    .map(({ metadata }) => metadata.name);
  return { holder: `ClusterExtension ${name}`, package: spec.source.catalog?.packageName, apis };
}

/** What the CSVs of a cluster hold, and what the plans that are running are about to. */
export function claimsOfV0(
  csvs: readonly ClusterServiceVersion[],
  plans: readonly InstallPlan[],
): Claim[] {
  const arriving = plans
    .filter(({ spec, status }) => spec.approved && status?.phase === 'Installing')
    .map(({ metadata, status }) => ({
      holder: `InstallPlan ${keyOf(metadata)}`,
      apis: (status?.plan ?? [])
        .filter(({ resource }) => resource.kind === kinds.CustomResourceDefinition.kind)
        .map(({ resource }) => resource.name),
    }));
  const installed = csvs
    // One that its OperatorGroup has not admitted runs nothing, and any tenant can write one.
    .filter(({ metadata }) => metadata.annotations?.[ANNOTATIONS.targetNamespaces] !== undefined)
    .map((csv) => claimOf(`ClusterServiceVersion ${keyOf(csv.metadata)}`, csv, packageOf(csv)));
  return [...installed, ...arriving];
}

/** An extension as an operator that others may depend on. What it requires is its own concern. */
export function operatorOfRecord(name: string, record: ExtensionRecord): InstalledOperator {
  const { version, properties } = record.current;
  return {
    name: `clusterextension/${name}`,
    package: record.package,
    version,
    properties: properties.filter(({ type }) => !/\.required$|^olm\.constraint$/.test(type)),
  };
}

/** A record, and the name of its extension. */
export interface NamedRecord {
  readonly extension: string;
  readonly record: ExtensionRecord | undefined;
}

/** The operators of both APIs that serve a namespace, and so can be depended on there. */
export function operatorsFor(
  namespace: string,
  csvs: readonly ClusterServiceVersion[],
  records: readonly NamedRecord[],
): InstalledOperator[] {
  const serves = (targets: string | undefined) =>
    targets === '' || targets?.split(',').includes(namespace);
  return [
    ...csvs
      .filter(({ metadata }) => serves(metadata.annotations?.[ANNOTATIONS.targetNamespaces]))
      .flatMap((csv) => fromLiveObjects({ subscriptions: [], csvs: [csv] }).installed),
    ...records.flatMap(({ extension, record }) =>
      record && serves(record.current.config.watchNamespace ?? '')
        ? operatorOfRecord(extension, record)
        : [],
    ),
  ];
}

/** A catalog's properties, and the APIs that the CSV declares in case the catalog left them out. */
export function withDeclaredApis(properties: readonly Property[], { spec }: ClusterServiceVersion) {
  return [
    ...properties,
    ...declaredApis(spec, 'owned').map((value) => ({ type: 'olm.gvk', value })),
    ...declaredApis(spec, 'required').map((value) => ({ type: 'olm.gvk.required', value })),
  ];
}
