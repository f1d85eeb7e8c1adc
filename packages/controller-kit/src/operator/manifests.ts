import {
  ANNOTATIONS,
  kinds,
  typeMeta,
  type Deployment,
  type KubeObject,
  type Manifest,
  type PolicyRule,
  type Subject,
} from '@olm-ts/api';
import { resourcesOf, type Operator } from './definition.ts';
import { permissionsOf } from './permissions.ts';
import { needsConverter, type Resource } from './resource.ts';
import { HEALTH_PORT } from './start.ts';
import { WEBHOOK_PORT } from './webhook-server.ts';
import { apiObjectsOf } from './webhooks.ts';

/** One release of an operator. */
export interface Release {
  readonly version: string;
  /** The image that runs it. */
  readonly image: string;
  readonly description?: string | undefined;
}

/** OLM puts the objects where the operator is installed. */
const namespace = 'system';

/** A role and its binding, or nothing if there are no rules. */
export function roleObjects(
  kind: 'Role' | 'ClusterRole',
  name: string,
  rules: PolicyRule[],
  subject: Subject,
): Manifest[] {
  if (rules.length === 0) return [];
  const metadata = kind === 'Role' ? { name, namespace } : { name };
  const roleRef = { apiGroup: kinds.Role.group, kind, name };
  return [
    { ...typeMeta(kinds[kind]), metadata, rules },
    { ...typeMeta(kinds[`${kind}Binding`]), metadata, roleRef, subjects: [subject] },
  ];
}

function deploymentOf(
  { name, container }: Operator,
  image: string,
  hasWebhooks: boolean,
): Deployment {
  const labels = { 'app.kubernetes.io/name': name, 'app.kubernetes.io/component': 'operator' };
  const probe = (path: string) => ({ httpGet: { path, port: HEALTH_PORT } });
  const fieldPath = `metadata.annotations['${ANNOTATIONS.targetNamespaces}']`;
  return {
    ...typeMeta(kinds.Deployment),
    metadata: { name, namespace, labels },
    spec: {
      replicas: 1,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          serviceAccountName: name,
          securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
          containers: [
            {
              name: 'operator',
              image,
              ports: [
                { name: 'metrics', containerPort: HEALTH_PORT },
                ...(hasWebhooks ? [{ name: 'webhooks', containerPort: WEBHOOK_PORT }] : []),
              ],
              startupProbe: { ...probe('/healthz'), periodSeconds: 1, failureThreshold: 120 },
              livenessProbe: { ...probe('/healthz'), timeoutSeconds: 5 },
              readinessProbe: { ...probe('/readyz'), timeoutSeconds: 5, periodSeconds: 2 },
              resources: { requests: { cpu: '10m', memory: '96Mi' } },
              securityContext: {
                allowPrivilegeEscalation: false,
                readOnlyRootFilesystem: true,
                capabilities: { drop: ['ALL'] },
              },
              ...container,
              env: [
                { name: 'WATCH_NAMESPACE', valueFrom: { fieldRef: { fieldPath } } },
                ...(container?.env ?? []),
              ],
            },
          ],
        },
      },
    },
  };
}

function csvOf(operator: Operator, { version, image, description }: Release): Manifest {
  const { name, controllers, csv } = operator;
  const resources = resourcesOf(operator);
  // A converter, or a controller of a kind without namespaces, serves the whole cluster.
  const isSingleton =
    resources.some(needsConverter) || controllers.some((each) => !each.for.namespaced);
  const owned = resources.flatMap(({ crd, kind }) =>
    crd.spec.versions.map(({ name: version, schema }) => ({
      ...{ name: crd.metadata.name, version, kind, displayName: kind },
      description: schema?.openAPIV3Schema?.description,
    })),
  );
  return {
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: {
      name: `${name}.v${version}`,
      annotations: { capabilities: 'Seamless Upgrades', containerImage: image },
    },
    spec: {
      displayName: name,
      description,
      provider: { name },
      minKubeVersion: '1.25.0',
      installModes: ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map(
        (type) => ({
          type,
          supported: !isSingleton || type === 'AllNamespaces',
        }),
      ),
      ...csv,
      customresourcedefinitions: { owned, ...csv?.customresourcedefinitions },
      version,
      install: { strategy: 'deployment' },
    },
  };
}

/** A kind's example, in each of its versions. */
function examplesOf({ group, kind, version, spec, example, otherVersions }: Resource): Manifest[] {
  if (example === undefined) return [];
  const objectIn = (version: string, spec: unknown) => ({
    apiVersion: `${group}/${version}`,
    kind,
    metadata: { name: `example-${version}` },
    spec,
  });
  const others = Object.entries(otherVersions).map(([name, other]) =>
    objectIn(name, other.fromCurrent(spec.parse(example))),
  );
  return [objectIn(version, example), ...others];
}

/** All that a bundle is generated from: a base CSV, CRDs, RBAC, the Deployment, webhooks and examples. */
export function manifestsOf(operator: Operator, release: Release): KubeObject[] {
  const { name } = operator;
  const { crds, configurations } = apiObjectsOf(operator, (path) => ({
    // OLM makes this Service for the Deployment of that name.
    service: { name: `${name}-service`, namespace, path, port: WEBHOOK_PORT },
  }));
  const hasWebhooks = configurations.length > 0 || crds.some(({ spec }) => spec.conversion);
  const { rules, clusterRules } = permissionsOf(operator);
  const account = { kind: 'ServiceAccount', name, namespace };
  return [
    csvOf(operator, release),
    ...crds,
    { ...typeMeta(kinds.ServiceAccount), metadata: { name, namespace } },
    ...roleObjects('Role', name, rules, account),
    ...roleObjects('ClusterRole', name, clusterRules, account),
    deploymentOf(operator, release.image, hasWebhooks),
    ...configurations,
    ...resourcesOf(operator).flatMap(examplesOf),
  ];
}
