import type { GroupVersionKind } from './object.ts';
import type {
  ApiServiceDescription,
  ClusterServiceVersion,
  Permission,
  StrategyDeployment,
  WebhookDescription,
} from './schemas/types.ts';

/** Holds a CSV until what it owns outside its namespace has been removed. */
export const CSV_FINALIZER = 'operators.coreos.com/csv-cleanup';

export function deploymentsOf(csv: ClusterServiceVersion): StrategyDeployment[] {
  return csv.spec.install.spec?.deployments ?? [];
}

export function webhooksOf(csv: ClusterServiceVersion): WebhookDescription[] {
  return csv.spec.webhookdefinitions ?? [];
}

export function conversionWebhookOf(csv: ClusterServiceVersion, crdName: string) {
  return webhooksOf(csv).findLast(
    ({ type, conversionCRDs }) => type === 'ConversionWebhook' && conversionCRDs?.includes(crdName),
  );
}

export function ownedApiServicesOf(csv: ClusterServiceVersion): ApiServiceDescription[] {
  return csv.spec.apiservicedefinitions?.owned ?? [];
}

export function ownedCrdNamesOf(csv: ClusterServiceVersion): string[] {
  return [...new Set(csv.spec.customresourcedefinitions?.owned?.map(({ name }) => name))];
}

/** The APIs that a CSV's spec owns or requires: those of CRDs, then those of APIServices. */
export function declaredApis(
  spec: Pick<ClusterServiceVersion['spec'], 'customresourcedefinitions' | 'apiservicedefinitions'>,
  side: 'owned' | 'required',
): GroupVersionKind[] {
  const crds = spec.customresourcedefinitions?.[side] ?? [];
  return [
    ...crds.map((crd) => ({ ...crd, group: crd.name.slice(crd.name.indexOf('.') + 1) })),
    ...(spec.apiservicedefinitions?.[side] ?? []),
  ].map(({ group, version, kind }) => ({ group, version, kind }));
}

export interface ScopedPermission extends Permission {
  readonly scope: 'cluster' | 'namespaced';
}

/** `clusterPermissions`, then `permissions`. */
export function permissionsOf(csv: ClusterServiceVersion): ScopedPermission[] {
  const { clusterPermissions, permissions } = csv.spec.install.spec ?? {};
  return [
    ...(clusterPermissions ?? []).map((each) => ({ ...each, scope: 'cluster' as const })),
    ...(permissions ?? []).map((each) => ({ ...each, scope: 'namespaced' as const })),
  ];
}

/** The accounts that a CSV's permissions name. */
export function accountsOf(csv: ClusterServiceVersion): string[] {
  return [...new Set(permissionsOf(csv).map(({ serviceAccountName }) => serviceAccountName))];
}

export function apiServiceName({ version, group }: { version: string; group: string }): string {
  return `${version}.${group}`;
}
