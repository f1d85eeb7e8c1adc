import { kinds, typeMeta } from '@olm-ts/api';
import { bundleFromManifests } from '@olm-ts/bundle';
import { renderBundle } from '@olm-ts/catalog';
import { NEVER_READY } from '@olm-ts/sandbox';

export const LISTENING_PORT = 9443;
export const CERTIFICATE_DIRECTORY = '/tmp/k8s-webhook-server/serving-certs';
const RELEASE_ANNOTATION = 'histories.test/release';

/** How an API grows up. A release moves `apiSteps` further than the one before it. */
const API_STAGES = [
  { served: ['v1'], stored: 'v1' },
  { served: ['v1', 'v2'], stored: 'v1' },
  { served: ['v1', 'v2'], stored: 'v2' },
  { served: ['v2'], stored: 'v2' },
];

/** Where the operator has a converter, v2 calls v1's `size` `capacity`. */
export const sizeField = ({ isGlobal }, api) => (isGlobal && api === 'v2' ? 'capacity' : 'size');

export function nextRelease({ isGlobal, releases }, { apiSteps, ...traits }, broken = false) {
  const previous = releases.at(-1);
  const stage = Math.min((previous?.stage ?? 0) + apiSteps, API_STAGES.length - 1);
  const major = (previous?.major ?? 0) + 1;
  const { served, stored } = API_STAGES[stage];
  return {
    ...traits,
    major,
    version: `${major}.0.0`,
    stage,
    served,
    stored,
    converts: isGlobal && served.length > 1,
    deployment: traits.renamesDeployment ? `manager-${major}` : (previous?.deployment ?? 'manager'),
    broken,
  };
}

/** The same release with pods that get ready. It replaces the broken one, or skips it. */
export function fixOf(release, skips) {
  return { ...release, version: `${release.major}.0.1`, broken: false, skips };
}

/** The release that a pod, or a Deployment's template, runs. */
export const releaseOf = ({ metadata }) => JSON.parse(metadata.annotations[RELEASE_ANNOTATION]);

export const csvName = ({ id }, { version }) => `${id}.v${version}`;
export const extraName = ({ id }) => `${id}-extra`;

function crd(world, release) {
  const version = (name) => {
    const properties = {
      [sizeField(world, name)]: { type: 'integer' },
      revision: { type: 'integer' },
      tier: { type: 'string', enum: release.strict ? ['gold'] : ['gold', 'tin'] },
      ...Object.fromEntries(release.fields.map((field) => [field, { type: 'string' }])),
    };
    const spec = { type: 'object', properties };
    const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
    return { name, served: true, storage: name === release.stored, schema };
  };
  // The placeholder that operator-sdk writes.
  const service = { namespace: 'system', name: 'webhook-service', path: '/convert' };
  const webhook = { conversionReviewVersions: ['v1'], clientConfig: { service } };
  return {
    ...typeMeta(kinds.CustomResourceDefinition),
    metadata: { name: world.crdName },
    spec: {
      group: world.group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: release.served.map(version),
      conversion: release.converts ? { strategy: 'Webhook', webhook } : undefined,
    },
  };
}

function webhooks({ group, crdName, testbed }, release) {
  const common = {
    deploymentName: release.deployment,
    containerPort: testbed.servicePort,
    targetPort: LISTENING_PORT,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const converter = {
    type: 'ConversionWebhook',
    generateName: `convert.${group}`,
    webhookPath: '/convert',
    conversionCRDs: [crdName],
  };
  const rule = { apiGroups: [group], apiVersions: ['*'], resources: ['widgets'] };
  const validator = {
    type: 'ValidatingAdmissionWebhook',
    generateName: `admit.${group}`,
    webhookPath: '/admit',
    failurePolicy: 'Fail',
    rules: [{ ...rule, operations: ['CREATE', 'UPDATE'] }],
  };
  return [release.converts && converter, release.admits && validator]
    .filter(Boolean)
    .map((webhook) => ({ ...common, ...webhook }));
}

function deployment({ id }, release) {
  const labels = { app: release.deployment };
  const annotations = {
    [RELEASE_ANNOTATION]: JSON.stringify(release),
    [NEVER_READY]: String(release.broken),
  };
  const containers = [{ name: 'manager', image: `example.test/${id}:${release.version}` }];
  return {
    name: release.deployment,
    spec: {
      replicas: 1,
      progressDeadlineSeconds: release.broken ? 2 : undefined,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels, annotations },
        spec: { serviceAccountName: 'manager', containers },
      },
    },
  };
}

function bundle(world, release) {
  const mayRead = (resource) => [
    {
      serviceAccountName: 'manager',
      rules: [{ apiGroups: [''], resources: [resource], verbs: ['get'] }],
    },
  ];
  const owned = release.served.map((version) => ({ name: world.crdName, kind: 'Widget', version }));
  const csv = {
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: { name: csvName(world, release) },
    spec: {
      displayName: world.id,
      version: release.version,
      installModes: [
        { type: world.isGlobal ? 'AllNamespaces' : 'SingleNamespace', supported: true },
      ],
      customresourcedefinitions: { owned },
      webhookdefinitions: webhooks(world, release),
      install: {
        strategy: 'deployment',
        spec: {
          deployments: [deployment(world, release)],
          permissions: mayRead('configmaps'),
          clusterPermissions: release.extras.includes('ClusterRole') ? mayRead('nodes') : undefined,
        },
      },
    },
  };
  const extras = release.extras.map((kind) => ({
    ...typeMeta(kinds[kind]),
    metadata: { name: extraName(world) },
    ...(kind === 'ConfigMap' ? { data: { version: release.version } } : { rules: [] }),
  }));
  return bundleFromManifests([csv, crd(world, release), ...extras], { package: world.id });
}

/** `stable` lags a major version behind `fast`, and no edge leads to `island`. */
export function channelsOf({ releases }) {
  const newest = releases.at(-1);
  const stable = releases.filter(({ major }) => major === 1 || major < newest.major);
  return { fast: releases, stable, island: [newest] };
}

/** Everything that has been published, as a file-based catalog. */
export function catalogText(world) {
  const entry = (release, index, all) => {
    const nameOf = (back) => all[index - back] && csvName(world, all[index - back]);
    const edges =
      release.skips && index > 1
        ? { replaces: nameOf(2), skips: [nameOf(1)] }
        : { replaces: nameOf(1) };
    return { name: nameOf(0), ...edges };
  };
  const documents = [
    { schema: 'olm.package', name: world.id, defaultChannel: 'fast' },
    ...Object.entries(channelsOf(world)).map(([name, releases]) => ({
      schema: 'olm.channel',
      package: world.id,
      name,
      entries: releases.map(entry),
    })),
    ...world.releases.map((release) => renderBundle(bundle(world, release))),
  ];
  return documents.map((each) => JSON.stringify(each)).join('\n');
}

/** The catalog entries of another package, which requires the operator's. */
export function dependentText(world, name) {
  const { csv } = bundle(
    { ...world, id: name },
    { ...world.releases[0], extras: [], converts: false, admits: false },
  );
  const spec = {
    ...csv.spec,
    customresourcedefinitions: undefined,
    installModes: [{ type: 'AllNamespaces', supported: true }],
  };
  const rendered = renderBundle(bundleFromManifests([{ ...csv, spec }], { package: name }));
  const value = { packageName: world.id, versionRange: '>=1.0.0' };
  const documents = [
    { schema: 'olm.package', name, defaultChannel: 'fast' },
    { schema: 'olm.channel', package: name, name: 'fast', entries: [{ name: csv.metadata.name }] },
    { ...rendered, properties: [...rendered.properties, { type: 'olm.package.required', value }] },
  ];
  return documents.map((each) => JSON.stringify(each)).join('\n');
}
