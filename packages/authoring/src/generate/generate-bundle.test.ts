import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { validateBundle } from '@olm-ts/bundle/validate';
import { directoryWith } from '@olm-ts/testing/bundle-files';
import { crd } from '@olm-ts/testing/objects';
import { startRegistry } from '@olm-ts/testing/registry';
import { expect, onTestFinished, test } from 'vitest';
import { bundleFiles, generateBundle } from './generate-bundle.ts';
import { pinImages } from './pin-images.ts';
import { readManifests } from './read-manifests.ts';
import { writeBundle } from './write-bundle.ts';

const object = (apiVersion, kind, name, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'system' },
  ...rest,
});
const rbac = (kind, name, rest) => object('rbac.authorization.k8s.io/v1', kind, name, rest);
const rules = (resource) => [{ apiGroups: [''], resources: [resource], verbs: ['get'] }];
const binding = (kind, roleKind, name, accounts = ['manager']) =>
  rbac(kind, name, {
    roleRef: { kind: roleKind, name },
    subjects: accounts.map((each) => ({ kind: 'ServiceAccount', name: each })),
  });
const labels = { app: 'web' };
const deployment = (container = {}) =>
  object('apps/v1', 'Deployment', 'web', {
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          serviceAccountName: 'manager',
          containers: [{ name: 'manager', image: 'r.test/web:1', ...container }],
        },
      },
    },
  });
const SERVICE = object('v1', 'Service', 'hooks', {
  spec: { selector: labels, ports: [{ port: 443, targetPort: 9443 }] },
});
const clientConfig = { service: { name: 'hooks', path: '/hook' } };
const hook = (fields = {}) =>
  object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'all', {
    webhooks: [{ name: 'v.web.test', clientConfig, ...fields }],
  });
const CRD = crd('web.test');
const base = (spec) =>
  object('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', 'web.v0.0.0', { spec });

const generate = (manifests, options = {}) =>
  generateBundle({ package: 'web', version: '1.0.0', manifests, ...options });
const kindsOf = ({ manifests }) => manifests.map(({ kind }) => kind);

test.each([
  {
    name: 'a Role',
    given: [rbac('Role', 'a', { rules: rules('pods') }), binding('RoleBinding', 'Role', 'a')],
    field: 'permissions',
    left: [],
  },
  {
    name: 'a ClusterRole in one namespace',
    given: [
      rbac('ClusterRole', 'a', { rules: rules('pods') }),
      binding('RoleBinding', 'ClusterRole', 'a'),
    ],
    field: 'permissions',
    left: [],
  },
  {
    name: 'a ClusterRole',
    given: [
      rbac('ClusterRole', 'a', { rules: rules('pods') }),
      binding('ClusterRoleBinding', 'ClusterRole', 'a'),
    ],
    field: 'clusterPermissions',
    left: [],
  },
  {
    name: 'a Role that another account needs too',
    given: [
      rbac('Role', 'a', { rules: rules('pods') }),
      binding('RoleBinding', 'Role', 'a', ['manager', 'other']),
    ],
    field: 'permissions',
    left: ['Role', 'RoleBinding'],
  },
])('$name becomes $field', ({ given, field, left }) => {
  const bundle = generate([deployment(), ...given]);
  expect(bundle.csv.spec.install.spec[field]).toEqual([
    { serviceAccountName: 'manager', rules: rules('pods') },
  ]);
  expect(kindsOf(bundle)).toEqual(left);
});

test('an account with no rights is still created', () => {
  const { csv } = generate([deployment(), object('v1', 'ServiceAccount', 'manager')]);
  expect(csv.spec.install.spec.permissions).toEqual([{ serviceAccountName: 'manager', rules: [] }]);
});

test('webhooks name the Deployment behind their Service', () => {
  const conversion = {
    strategy: 'Webhook',
    webhook: { clientConfig, conversionReviewVersions: ['v1'] },
  };
  const { csv } = generate([
    deployment(),
    SERVICE,
    hook(),
    { ...CRD, spec: { ...CRD.spec, conversion } },
  ]);
  const endpoint = {
    deploymentName: 'web',
    containerPort: 443,
    targetPort: 9443,
    webhookPath: '/hook',
  };
  expect(csv.spec.webhookdefinitions).toMatchObject([
    {
      ...endpoint,
      generateName: `c${CRD.spec.names.plural}.kb.io`,
      conversionCRDs: [CRD.metadata.name],
    },
    { ...endpoint, generateName: 'v.web.test', sideEffects: 'None' },
  ]);
});

test('variables give the target namespaces and related images', () => {
  const env = [
    { name: 'WATCH_NAMESPACE', value: 'x' },
    { name: 'RELATED_IMAGE_MY_DB', value: 'r.test/db:1' },
  ];
  const written = { name: 'tool', image: 'r.test/tool:1' };
  const { csv } = generate([deployment({ env }), base({ relatedImages: [written] })]);
  expect(csv.spec.relatedImages).toEqual([{ name: 'my-db', image: 'r.test/db:1' }, written]);
  expect(JSON.stringify(csv.spec.install)).toContain('olm.targetNamespaces');
  expect(env[0].value).toBe('x');
});

test.each([
  [object('apps/v1', 'DaemonSet', 'agent'), 'DaemonSet agent is left out'],
  [hook({ namespaceSelector: { matchLabels: labels } }), 'loses its namespaceSelector'],
  [
    object('v1', 'ServiceAccount', 'manager', { imagePullSecrets: [{ name: 'a' }] }),
    'without its imagePullSecrets',
  ],
  [binding('ClusterRoleBinding', 'ClusterRole', 'view'), 'lacks the rules of ClusterRole view'],
  [{ ...SERVICE, metadata: { name: 'far', namespace: 'other' } }, 'is for namespace other'],
  [
    base({
      customresourcedefinitions: { owned: [{ name: 'a.b.test', version: 'v1', kind: 'A' }] },
    }),
    'which no CRD defines',
  ],
])('says what is lost: %#', (given, note) => {
  expect(generate([deployment(), SERVICE, given]).notes).toEqual([expect.stringContaining(note)]);
});

test.each([
  [[], { version: 'v1' }, 'not a semantic version'],
  [[], { package: '../up' }, 'cannot name a package'],
  [[], { channels: ['a\nb'] }, 'between commas'],
  [[hook({ clientConfig: { url: 'https://a.test' } })], {}, 'names no Service'],
  [[object('apps/v1', 'Deployment', 'patch', { spec: {} })], {}, 'has no containers'],
])('refuses: %#', (manifests, options, message) => {
  expect(() => generate(manifests, options)).toThrow(message);
});

test('file names stay inside the folder, and apart', () => {
  const maps = ['../a', '.._a'].map((name) => object('v1', 'ConfigMap', name));
  const paths = [...bundleFiles(generate(maps)).keys()];
  expect(paths.slice(1, 3)).toEqual([
    'manifests/_._a_v1_configmap.yaml',
    'manifests/dup0__._a_v1_configmap.yaml',
  ]);
});

test('writes a valid bundle, with the same bytes each time, and deletes nothing', async () => {
  const example = object('web.test/v1', CRD.spec.names.kind, 'sample');
  const items = [deployment(), CRD, example, SERVICE, hook()];
  const root = await directoryWith({ 'in/all.json': JSON.stringify({ kind: 'List', items }) });
  const { manifests } = await readManifests([join(root, 'in')]);
  const [directory, dockerfile] = [join(root, 'bundle'), join(root, 'bundle.Dockerfile')];
  const { written } = await writeBundle(generate(manifests), directory, { dockerfile });
  const { bundle, errors } = await validateBundle(directory);
  expect(errors).toEqual([]);
  expect(JSON.parse(bundle.csv.metadata.annotations['alm-examples'])).toEqual([example]);

  const first = await readFile(written[0], 'utf8');
  await writeFile(join(directory, 'metadata/annotations.yaml'), '  own.test/versions: 4.10\n', {
    flag: 'a',
  });
  await writeFile(join(directory, 'manifests/old.yaml'), '');
  const { notes } = await writeBundle(generate(manifests), directory, { dockerfile });
  expect(await readFile(written[0], 'utf8')).toBe(first);
  expect(await readFile(dockerfile, 'utf8')).toContain('LABEL own.test/versions=4.10\n');
  expect(notes).toEqual([expect.stringContaining('old.yaml')]);
});

test('a bundle inside the input is not read, and key order makes no second object', async () => {
  const reordered = Object.fromEntries(Object.entries(CRD).reverse());
  const items = [deployment(), CRD, reordered, base({ displayName: 'Written' })];
  const root = await directoryWith({ 'deploy/all.json': JSON.stringify({ kind: 'List', items }) });
  const except = join(root, 'bundle');
  const first = generate((await readManifests([root], { except })).manifests);
  expect(first.manifests).toHaveLength(1);
  await writeBundle(first, except);
  expect(generate((await readManifests([root], { except })).manifests)).toEqual(first);
  expect((await readManifests([except], { except })).manifests).toHaveLength(2);
});

test('pins images by digest, and lists them for mirroring', async () => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const image = await registry.add('web:1', { a: 'a' });
  const { csv } = await pinImages(generate([deployment({ image })]), registry.options);
  const [related] = csv.spec.relatedImages;
  expect(related).toEqual({ name: 'manager', image: expect.stringMatching(/\/web@sha256:/) });
  expect(csv.spec.install.spec.deployments[0].spec.template.spec.containers[0].image).toBe(
    related.image,
  );
});
