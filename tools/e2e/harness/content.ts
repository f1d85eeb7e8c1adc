import { kinds, typeMeta, type Manifest } from '@olm-ts/api';
import { push, type Programs } from './registry.ts';

export interface OperatorOptions {
  readonly name: string;
  readonly version?: string;
  /** Webhooks that fixtures/operator.js answers, each for the creation of one resource. */
  readonly webhooks?: readonly { path: string; group: string; resource: string; labels?: object }[];
  /** Owns `Greeting` in the aggregated API `api.<name>.e2e.test/v1`. */
  readonly aggregatedApi?: boolean;
  /** Versions of `Widget` with a schema. The last is stored, and with two the operator converts. */
  readonly apiVersions?: readonly (keyof typeof FIELDS)[];
  readonly manifests?: readonly Manifest[];
}

/** What each version of `Widget` calls its one field. */
export const FIELDS = { v1: 'size', v2: 'capacity' } as const;

const PORT = 8443;
const PREFIX = 'operators.operatorframework.io';

/** Every test operator owns `Widget` in this group. */
export const groupOf = (name: string) => `${name}.e2e.test`;

function crdOf({ name, apiVersions }: OperatorOptions) {
  const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const holding = (field: string) => ({
    type: 'object',
    properties: { spec: { type: 'object', properties: { [field]: { type: 'integer' } } } },
  });
  const versions = (apiVersions ?? (['v1'] as const)).map((version, index, all) => ({
    name: version,
    served: true,
    storage: index === all.length - 1,
    schema: { openAPIV3Schema: apiVersions ? holding(FIELDS[version]) : anything },
  }));
  return {
    ...typeMeta(kinds.CustomResourceDefinition),
    metadata: { name: `widgets.${groupOf(name)}` },
    spec: {
      group: groupOf(name),
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions,
    },
  };
}

function csvOf(options: OperatorOptions, image: string) {
  const { name, version = '1.0.0', webhooks = [], aggregatedApi, apiVersions = ['v1'] } = options;
  const crdName = crdOf(options).metadata.name;
  const converts = apiVersions.length > 1;
  const served = { deploymentName: name, containerPort: PORT };
  const converter = {
    ...served,
    type: 'ConversionWebhook',
    generateName: `convert.${groupOf(name)}`,
    webhookPath: '/convert',
    conversionCRDs: [crdName],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const container = {
    name: 'operator',
    image,
    env: [
      { name: 'IMAGE', value: image },
      { name: 'VERSION', value: version },
    ],
    ...((webhooks.length > 0 || aggregatedApi || converts) && {
      readinessProbe: { tcpSocket: { port: PORT }, periodSeconds: 1 },
    }),
  };
  const labels = { app: name };
  const template = {
    metadata: { labels },
    spec: { serviceAccountName: name, containers: [container] },
  };
  const grant = (resource: string) => [
    {
      serviceAccountName: name,
      rules: [{ apiGroups: [''], resources: [resource], verbs: ['get'] }],
    },
  ];
  return {
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: { name: `${name}.v${version}` },
    spec: {
      displayName: name,
      version,
      installModes: ['OwnNamespace', 'SingleNamespace', 'AllNamespaces'].map((type) => ({
        type,
        supported: !converts || type === 'AllNamespaces',
      })),
      customresourcedefinitions: {
        owned: apiVersions.map((version) => ({ name: crdName, version, kind: 'Widget' })),
      },
      apiservicedefinitions: {
        owned: aggregatedApi
          ? [
              {
                ...served,
                group: `api.${groupOf(name)}`,
                version: 'v1',
                kind: 'Greeting',
                name: 'greetings',
              },
            ]
          : [],
      },
      webhookdefinitions: [
        ...(converts ? [converter] : []),
        ...webhooks.map(({ path, group, resource, labels: matchLabels }) => ({
          ...served,
          type: 'MutatingAdmissionWebhook',
          generateName: `${resource}.${groupOf(name)}`,
          webhookPath: path,
          rules: [
            {
              operations: ['CREATE'],
              apiGroups: [group],
              apiVersions: ['v1'],
              resources: [resource],
            },
          ],
          objectSelector: matchLabels && { matchLabels },
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
        })),
      ],
      install: {
        strategy: 'deployment',
        spec: {
          deployments: [{ name, spec: { selector: { matchLabels: labels }, template } }],
          permissions: grant('configmaps'),
          clusterPermissions: grant('nodes'),
        },
      },
    },
  };
}

/** Pushes a `FROM scratch` bundle image of an operator whose pod really runs. */
export async function pushBundle(programs: Programs, options: OperatorOptions) {
  const { name, version = '1.0.0', manifests = [] } = options;
  const annotations = {
    [`${PREFIX}.bundle.mediatype.v1`]: 'registry+v1',
    [`${PREFIX}.bundle.manifests.v1`]: 'manifests/',
    [`${PREFIX}.bundle.metadata.v1`]: 'metadata/',
    [`${PREFIX}.bundle.package.v1`]: name,
    [`${PREFIX}.bundle.channels.v1`]: 'stable',
  };
  const objects = [csvOf(options, programs.operator), crdOf(options), ...manifests];
  const files = {
    'metadata/annotations.yaml': JSON.stringify({ annotations }),
    ...Object.fromEntries(
      objects.map((object, index) => [`manifests/${index}.json`, JSON.stringify(object)]),
    ),
  };
  const image = await push(`${name}-bundle:${version}`, { files, config: { Labels: annotations } });
  return { package: name, name: `${name}.v${version}`, version, image };
}

export type PushedBundle = Awaited<ReturnType<typeof pushBundle>>;

/** A file-based catalog in which each bundle replaces the one of its package before it. */
function catalogText(bundles: readonly PushedBundle[]): string {
  const packageDocuments = (name: string) => {
    const own = bundles.filter((bundle) => bundle.package === name);
    const entries = own.map((bundle, index) => ({
      name: bundle.name,
      replaces: own[index - 1]?.name,
    }));
    return [
      { schema: 'olm.package', name, defaultChannel: 'stable' },
      { schema: 'olm.channel', package: name, name: 'stable', entries },
      ...own.map(({ version, ...bundle }) => ({
        schema: 'olm.bundle',
        ...bundle,
        properties: [
          { type: 'olm.package', value: { packageName: name, version } },
          { type: 'olm.gvk', value: { group: groupOf(name), version: 'v1', kind: 'Widget' } },
        ],
      })),
    ];
  };
  const packages = [...new Set(bundles.map((bundle) => bundle.package))];
  return packages
    .flatMap(packageDocuments)
    .map((document) => JSON.stringify(document))
    .join('\n');
}

/** Pushes a catalog, named after its last bundle. A pod can run it: with `opmImage`, through opm. */
export function pushCatalog(
  programs: Programs,
  bundles: readonly PushedBundle[],
  { runnable = true, opmImage }: { runnable?: boolean; opmImage?: string | undefined } = {},
): Promise<string> {
  const { package: name, version: tag } = bundles.at(-1)!;
  return push(`${name}-catalog:${tag}`, {
    base: runnable ? (opmImage ?? programs.controllerBase) : undefined,
    files: { 'configs/catalog.json': catalogText(bundles) },
    config: {
      Labels: { [`${PREFIX}.index.configs.v1`]: '/configs' },
      Cmd: [opmImage ? 'serve' : 'serve-catalog', '/configs'],
    },
  });
}
