import {
  ANNOTATIONS,
  kinds,
  LABELS,
  typeMeta,
  type ApiServiceDescription,
  type ClusterServiceVersion,
  type CrdDescription,
  type CsvStatus,
} from '@olm-ts/api';

/** `Console` keeps what the console's pages and forms read; `Minimal`, what lists need. */
export type CopyDetail = 'Console' | 'Minimal';

type Spec = ClusterServiceVersion['spec'];

/** On the copies of an operator that serves chosen namespaces, and not all of them. */
export const SCOPE_ANNOTATION = 'olm.copyScope';

const MAX_ICON_LENGTH = 16 * 1024;

const LIST_ANNOTATIONS = [
  ANNOTATIONS.operatorGroup,
  'operators.operatorframework.io/operator-type',
  'operators.operatorframework.io/internal-objects',
  // A console offers to uninstall from its list, and would delete operands without these.
  'console.openshift.io/disable-operand-delete',
  'operator.openshift.io/uninstall-message',
];
const KEPT_ANNOTATIONS = {
  Minimal: LIST_ANNOTATIONS,
  Console: [
    ...LIST_ANNOTATIONS,
    'alm-examples',
    'capabilities',
    'console.openshift.io/plugins',
    'marketplace.openshift.io/support-workflow',
    'operatorframework.io/initialization-link',
    'operatorframework.io/initialization-resource',
  ],
};

/**
 * What tenants in `namespace` are shown of an operator. The copy shares parts with `csv`, and holds
 * no pod template and no RBAC rule. Copying a copy keeps its origin, which slims it.
 */
export function copyOf(
  csv: ClusterServiceVersion,
  namespace: string,
  { detail = 'Console' }: { readonly detail?: CopyDetail | undefined } = {},
): ClusterServiceVersion {
  const { name, labels = {}, annotations = {} } = csv.metadata;
  const origin = labels[LABELS.copiedFrom] ?? csv.metadata.namespace;
  const isScoped = annotations[ANNOTATIONS.targetNamespaces] || annotations[SCOPE_ANNOTATION];
  const ownLabels = Object.entries(labels).filter(([key]) => !isComponentLabel(key));
  return {
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: {
      name,
      namespace,
      labels: { ...Object.fromEntries(ownLabels), [LABELS.copiedFrom]: origin },
      annotations: {
        ...pick(annotations, KEPT_ANNOTATIONS[detail]),
        [ANNOTATIONS.operatorNamespace]: origin,
        ...(isScoped && { [SCOPE_ANNOTATION]: 'Targets' }),
      },
    },
    spec: detail === 'Minimal' ? listSpec(csv.spec) : consoleSpec(csv.spec),
    status: copiedStatus(csv.status ?? {}, origin, detail),
  };
}

function isComponentLabel(key: string): boolean {
  return key.startsWith('operators.coreos.com/');
}

function listSpec(spec: Spec): Spec {
  const listed = (api: CrdDescription) => pick(api, ['name', 'version', 'kind', 'displayName']);
  return {
    ...pick(spec, ['displayName', 'version', 'release', 'replaces']),
    // The console throws without these two.
    provider: pick(spec.provider ?? {}, ['name']),
    install: { strategy: spec.install.strategy },
    ...ownedApis(spec, listed),
  };
}

function consoleSpec(spec: Spec): Spec {
  const [icon] = spec.icon ?? [];
  const { strategy, spec: install } = spec.install;
  const accounts = new Set(install?.permissions?.map((each) => each.serviceAccountName));
  return {
    ...listSpec(spec),
    ...pick(spec, ['provider', 'description', 'links', 'maintainers', 'keywords']),
    ...(icon?.base64data && icon.base64data.length <= MAX_ICON_LENGTH && { icon: [icon] }),
    ...ownedApis(spec, (api) => api),
    install: {
      strategy,
      // Only names are shown. The empty fields are those that the CRD requires.
      spec: {
        deployments: (install?.deployments ?? []).map(({ name }) => ({
          name,
          spec: { selector: {}, template: {} },
        })),
        permissions: [...accounts].map((serviceAccountName) => ({ serviceAccountName, rules: [] })),
      },
    },
  };
}

function ownedApis(spec: Spec, trim: (api: CrdDescription) => CrdDescription): Partial<Spec> {
  const crds = spec.customresourcedefinitions?.owned?.map(trim);
  const services = spec.apiservicedefinitions?.owned?.map((api): ApiServiceDescription => ({
    ...trim(api),
    group: api.group,
  }));
  return {
    ...(crds?.length && { customresourcedefinitions: { owned: crds } }),
    ...(services?.length && { apiservicedefinitions: { owned: services } }),
  };
}

function copiedStatus(status: CsvStatus, origin: string, detail: CopyDetail): CsvStatus {
  return {
    ...pick(status, ['phase', 'lastUpdateTime']),
    ...(detail === 'Console' && pick(status, ['lastTransitionTime', 'conditions'])),
    reason: 'Copied',
    message: `The operator is running in ${origin} but is managing this namespace`,
  };
}

function pick<T extends object, K extends keyof T>(source: T, keys: readonly K[]): Pick<T, K> {
  const present = keys.filter((key) => source[key] != null);
  return Object.fromEntries(present.map((key) => [key, source[key]])) as Pick<T, K>;
}
