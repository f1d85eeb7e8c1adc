// What the API server refuses of the objects that a bundle becomes. An install asks the server itself.
import {
  deploymentsOf,
  isDnsLabel,
  isDnsSubdomain,
  isRecord,
  kinds,
  permissionsOf,
  recordOf,
  textOf,
  webhooksOf,
  type ClusterServiceVersion,
  type Manifest,
  type StrategyDeployment,
  type WebhookDescription,
} from '@olm-ts/api';

/** Each rule is worded to follow "must", and maps to whether it holds. */
function broken(subject: string, rules: Record<string, unknown>): string[] {
  return Object.keys(rules).flatMap((rule) => (rules[rule] ? [] : `${subject} must ${rule}.`));
}

const areDistinct = (names: readonly unknown[]) => new Set(names).size === names.length;
const listed = <T>(value: readonly T[] | null | undefined): readonly T[] =>
  Array.isArray(value) ? (value as T[]).filter((item) => isRecord(item)) : [];
const QUANTITY = /^\+?(?:\d+\.?\d*|\.\d+)(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;
/** OLM adds these to a pod that serves webhooks or APIs. */
const OLM_VOLUMES = ['apiservice-cert', 'webhook-cert'];

function deploymentFaults({ name, spec }: StrategyDeployment): string[] {
  const pod = spec.template.spec;
  const containers = [...listed(pod?.initContainers), ...listed(pod?.containers)];
  const volumes = listed(pod?.volumes).map((volume) => volume.name);
  return [
    ...broken(`Deployment ${name}`, {
      'have a name of a-z, 0-9, "-" and "."': isDnsSubdomain(name),
      'not have a negative number of replicas': (spec.replicas ?? 0) >= 0,
      'have restartPolicy Always': (pod?.restartPolicy || 'Always') === 'Always',
      'give each container a name of its own': areDistinct(containers.map((each) => each.name)),
      'give each volume a name of its own': areDistinct(volumes),
    }),
    ...containers.flatMap(({ name: container = '', volumeMounts, ports, env, resources }) =>
      broken(`Container "${container}" of deployment ${name}`, {
        'have a name of a-z, 0-9 and "-"': isDnsLabel(String(container)),
        'mount only volumes that the pod has': listed(volumeMounts).every((mount) =>
          [...volumes, ...OLM_VOLUMES].includes(mount.name),
        ),
        'have ports from 1 to 65535': listed(ports).every(
          ({ containerPort }) => containerPort >= 1 && containerPort <= 65535,
        ),
        'name its ports in 15 characters at most': listed(ports).every(
          (port) => (port.name?.length ?? 0) <= 15,
        ),
        'give each variable a name, and a value or a valueFrom but not both': listed(env).every(
          (each) => each.name && !(each.value && each.valueFrom),
        ),
        'write its resources as quantities, such as 100m or 64Mi': [
          resources?.requests,
          resources?.limits,
        ]
          .flatMap((amounts) => Object.values(recordOf(amounts)))
          .every(
            (amount) =>
              amount === null || QUANTITY.test((textOf(amount) || JSON.stringify(amount)).trim()),
          ),
      }),
    ),
  ];
}

function webhookFaults(webhook: WebhookDescription): string[] {
  const { type, generateName, sideEffects, timeoutSeconds, admissionReviewVersions } = webhook;
  if (type === 'ConversionWebhook') return [];
  return broken(`Webhook ${generateName}`, {
    'be named by a domain of three or more parts':
      isDnsSubdomain(generateName) && generateName.split('.').length >= 3,
    'have sideEffects None or NoneOnDryRun':
      sideEffects === 'None' || sideEffects === 'NoneOnDryRun',
    'have a timeout of 1 to 30 seconds': (timeoutSeconds ?? 1) >= 1 && (timeoutSeconds ?? 1) <= 30,
    'list v1 or v1beta1 in admissionReviewVersions': admissionReviewVersions?.some((each) =>
      ['v1', 'v1beta1'].includes(each),
    ),
    'have failurePolicy Fail or Ignore': ['Fail', 'Ignore'].includes(
      webhook.failurePolicy ?? 'Fail',
    ),
    'give each rule operations, apiGroups, apiVersions and resources': listed(webhook.rules).every(
      (rule) =>
        rule.operations?.length &&
        rule.apiGroups?.length &&
        rule.apiVersions?.length &&
        rule.resources?.length,
    ),
  });
}

function* untyped(schema: unknown, path: string): Generator<string> {
  if (!isRecord(schema)) return;
  const isOpen =
    schema['x-kubernetes-int-or-string'] || schema['x-kubernetes-preserve-unknown-fields'];
  if (!schema.type && !isOpen) yield path || 'its root';
  if (schema.type === 'array' && !schema.items) yield `${path}[]`;
  yield* untyped(schema.items, `${path}[]`);
  yield* untyped(schema.additionalProperties, `${path}.*`);
  for (const [name, field] of Object.entries(recordOf(schema.properties)))
    yield* untyped(field, `${path}.${name}`);
}

function manifestFaults({ apiVersion, kind, metadata, spec }: Manifest): string[] {
  const { versions, ports, type, clusterIP } = recordOf(spec);
  if (apiVersion === kinds.Service.apiVersion && kind === kinds.Service.kind) {
    const all = listed(ports as Record<string, unknown>[]);
    return broken(`Service ${metadata.name}`, {
      'have a port': all.length > 0 || type === 'ExternalName' || clusterIP === 'None',
      'give each of its ports a name of its own':
        all.length < 2 ||
        (all.every((port) => port.name) && areDistinct(all.map((port) => port.name))),
    });
  }
  if (apiVersion !== kinds.CustomResourceDefinition.apiVersion) return [];
  return listed(versions as Record<string, unknown>[]).flatMap(({ name, schema }) => {
    const root = recordOf(schema).openAPIV3Schema;
    const [field] = untyped(root, '');
    return broken(`Version ${String(name)} of CRD ${metadata.name}`, {
      'have a schema.openAPIV3Schema': root,
      [`give a type to ${field}`]: field === undefined,
    });
  });
}

export function admissionFaults(
  csv: ClusterServiceVersion,
  manifests: readonly Manifest[],
): string[] {
  const ruleFaults = permissionsOf(csv).flatMap(({ serviceAccountName, rules }) =>
    broken(`The rules of account ${serviceAccountName}`, {
      'each have apiGroups and resources, or else nonResourceURLs': rules.every(
        (rule) =>
          rule.nonResourceURLs?.length || (rule.apiGroups?.length && rule.resources?.length),
      ),
    }),
  );
  return [
    ...deploymentsOf(csv).flatMap(deploymentFaults),
    ...webhooksOf(csv).flatMap(webhookFaults),
    ...ruleFaults,
    ...manifests.flatMap(manifestFaults),
  ];
}
