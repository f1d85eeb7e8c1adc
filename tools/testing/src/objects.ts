import { kinds, typeMeta } from '@olm-ts/api';

const INSTALL_MODES = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'];

/** A CRD of kind Widget in `group`. The last of `versions` is stored. */
export function crd(group, { versions = ['v1'], schema = undefined } = {}) {
  const openAPIV3Schema = schema ?? {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
  };
  return {
    ...typeMeta(kinds.CustomResourceDefinition),
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: versions.map((name) => ({
        name,
        served: true,
        storage: name === versions.at(-1),
        schema: { openAPIV3Schema },
      })),
    },
  };
}

/** A CRD that serves a resource type at v1. */
export function crdFor({ group, kind, plural, namespaced }) {
  const { spec, ...rest } = crd(group);
  const scope = namespaced ? 'Namespaced' : 'Cluster';
  const metadata = { name: `${plural}.${group}` };
  return { ...rest, metadata, spec: { ...spec, scope, names: { kind, plural } } };
}

/**
 * The CSV `<name>.v<version>`, with one Deployment called `name`. `metadata`, `strategy`, `pod` and
 * `container` add to those parts, and the options that are not listed go into its spec.
 */
export function csv(name, version = '1.0.0', options = {}) {
  const {
    namespace,
    annotations,
    owns = [],
    requires = [],
    permissions,
    clusterPermissions,
    metadata,
    strategy,
    pod,
    container,
    status,
    ...spec
  } = options;
  const described = (each) => ({
    name: each.metadata.name,
    kind: each.spec.names.kind,
    version: each.spec.versions.at(-1).name,
  });
  const granted = (rules) => rules && [{ serviceAccountName: name, rules }];
  const template = {
    metadata: { labels: { app: name } },
    spec: {
      serviceAccountName: permissions || clusterPermissions ? name : undefined,
      containers: [{ name: 'manager', image: `example.test/${name}:${version}`, ...container }],
      ...pod,
    },
  };
  return {
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: { name: `${name}.v${version}`, namespace, annotations, ...metadata },
    spec: {
      displayName: name,
      version,
      installModes: INSTALL_MODES.map((type) => ({ type, supported: true })),
      customresourcedefinitions: { owned: owns.map(described), required: requires.map(described) },
      install: {
        strategy: 'deployment',
        spec: {
          deployments: [{ name, spec: { selector: { matchLabels: { app: name } }, template } }],
          permissions: granted(permissions),
          clusterPermissions: granted(clusterPermissions),
          ...strategy,
        },
      },
      ...spec,
    },
    ...(status && { status }),
  };
}

export function operatorGroup(namespace, spec = { targetNamespaces: [namespace] }, name = 'group') {
  return { ...typeMeta(kinds.OperatorGroup), metadata: { name, namespace }, spec };
}

/** A Subscription named after its package, to the CatalogSource `catalog` in its own namespace. */
export function subscription(namespace, name, spec = {}) {
  return {
    ...typeMeta(kinds.Subscription),
    metadata: { name, namespace },
    spec: { name, source: 'catalog', sourceNamespace: namespace, ...spec },
  };
}

export const READ_CONFIG_MAPS = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }];
