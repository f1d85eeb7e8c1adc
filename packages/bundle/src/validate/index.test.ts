import { randomBytes } from 'node:crypto';
import {
  annotationsFile,
  bundleFiles,
  directoryWith,
  WIDGET_CRD,
  widgetCsv,
} from '@olm-ts/testing/bundle-files';
import { expect, test } from 'vitest';
import { readBundle } from '../read.ts';
import { describeFinding, propertyErrors, validateBundle } from './index.ts';

async function validate(changes = {}) {
  const { errors, warnings } = await validateBundle(await directoryWith(bundleFiles(changes)));
  return { errors: errors.map(describeFinding), warnings: warnings.map(describeFinding) };
}

const csv = (spec, annotations = {}) => ({ 'manifests/csv.yaml': widgetCsv(spec, annotations) });
const crd = (spec) => ({
  'manifests/crd.yaml': { ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, ...spec } },
});
const annotated = (changes) => ({ 'metadata/annotations.yaml': annotationsFile(changes) });
const dependency = (type, value) => ({
  'metadata/dependencies.yaml': { dependencies: [{ type, value }] },
});
const manifest = (kind, metadata, rest = {}) => ({
  'manifests/more.yaml': { apiVersion: 'v1', kind, metadata, ...rest },
});
const OLD_BUDGET = manifest('PodDisruptionBudget', { name: 'a' }, { apiVersion: 'policy/v1beta1' });
const noise = (bytes) =>
  manifest('ConfigMap', { name: 'a' }, { data: { a: randomBytes(bytes).toString('base64') } });
const MODE = { type: 'OwnNamespace', supported: true };
const WEBHOOK = {
  type: 'ConversionWebhook',
  generateName: 'convert',
  deploymentName: 'manager',
  conversionCRDs: ['widgets.example.test'],
};
const ADMISSION = {
  type: 'ValidatingAdmissionWebhook',
  generateName: 'a.b.test',
  conversionCRDs: [],
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
};
const ALL = { apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*'] };
const hooked = (fields) => csv({ webhookdefinitions: [{ ...WEBHOOK, ...ADMISSION, ...fields }] });
function installing(change) {
  const { install } = widgetCsv().spec;
  change(install.spec);
  return csv({ install });
}

test('a bundle that no cluster would install can still be read', async () => {
  const files = bundleFiles(hooked({ deploymentName: 'nobody' }));
  const { warnings } = await readBundle(await directoryWith(files));
  expect(warnings).toEqual([expect.stringContaining('names deployment "nobody"')]);
});

test('has nothing to say about a good bundle, with or without a constraint', async () => {
  const constraints = [{ gvk: {} }, { cel: { rule: 'properties.exists(p, p.type == "x")' } }];
  expect(await validate()).toEqual({ errors: [], warnings: [] });
  expect(await validate(dependency('olm.constraint', { any: { constraints } }))).toEqual({
    errors: [],
    warnings: [],
  });
});

test.each([
  ['mediatype.v1', annotated({ 'mediatype.v1': 'helm' })],
  ['manifests.v1', annotated({ 'manifests.v1': 'other/' })],
  ['one or more channels', annotated({ 'channels.v1': undefined })],
  ['default.v1 is empty', annotated({ 'channel.default.v1': '' })],
  ['not a DNS label', annotated({ 'package.v1': 'Widget' })],
  ['unknown type', dependency('olm.other', {})],
  ['value.kind', dependency('olm.gvk', { group: 'g', version: 'v1' })],
  ['"^1.0.0" is invalid', dependency('olm.package', { packageName: 'p', version: '^1.0.0' })],
  [
    'does not compile',
    dependency('olm.constraint', { not: { constraints: [{ cel: { rule: 'a ==' } }] } }),
  ],
  ['give each constraint one of', dependency('olm.constraint', { failureMessage: 'x' })],
  ['cannot name a CSV', csv({ replaces: 'Widget_0' })],
  ['displayName', csv({ displayName: undefined })],
  ['installModes supported', csv({ installModes: [] })],
  ['a type twice', csv({ installModes: [MODE, MODE] })],
  ['only AllNamespaces', csv({ webhookdefinitions: [WEBHOOK] })],
  ['names deployment "nobody"', hooked({ deploymentName: 'nobody' })],
  ['all groups. Narrow the rules', hooked({ rules: [ALL] })],
  [
    'has no verbs',
    installing(
      (spec) =>
        (spec.permissions = [
          { serviceAccountName: 'a', rules: [{ nonResourceURLs: ['/'], verbs: [] }] },
        ]),
    ),
  ],
  [
    'misses its pods',
    installing(({ deployments: [{ spec }] }) => (spec.selector.matchLabels = { a: 'b' })),
  ],
  [
    'Set the image',
    installing(({ deployments: [{ spec }] }) => delete spec.template.spec.containers[0].image),
  ],
  ['minKubeVersion "1.30"', csv({ minKubeVersion: '1.30' })],
  ['"widget-v1.0.0-2"', csv({ release: '2' })],
  ['relatedImages[0]', csv({ relatedImages: [{ image: '' }] })],
  ['not a JSON list', csv({}, { 'alm-examples': '[' })],
  ['Spell it olm.skipRange', csv({}, { 'olm.skiprange': '<1.0.0' })],
  ['"<v1.0.0" is invalid', csv({}, { 'olm.skipRange': '<v1.0.0' })],
  ['spec.scope', crd({ scope: undefined })],
  [
    'exactly one version as storage',
    crd({ versions: [{ ...WIDGET_CRD.spec.versions[0], storage: false }] }),
  ],
  ['defined twice', { 'manifests/more.yaml': WIDGET_CRD }],
  ['cannot be named "A"', manifest('Secret', { name: 'A' })],
  ['a label "a"', manifest('Secret', { name: 'a', labels: { a: 'two words' } })],
  ['creates ServiceAccount manager', manifest('ServiceAccount', { name: 'manager' })],
  [
    'Move to apiextensions.k8s.io/v1',
    { 'manifests/crd.yaml': { ...WIDGET_CRD, apiVersion: 'apiextensions.k8s.io/v1beta1' } },
  ],
  ['PodDisruptionBudget a uses policy/v1beta1', OLD_BUDGET],
  [
    'CronJob in spec.nativeAPIs',
    csv({ nativeAPIs: [{ group: 'batch', version: 'v1beta1', kind: 'CronJob' }] }),
  ],
  ['hidden files', { 'manifests/.keep': '' }],
  ['cannot unpack more than', noise(900_000)],
])('error: %s', async (text, files) => {
  expect((await validate(files)).errors).toEqual([expect.stringContaining(text)]);
});

test.each([
  ['Add examples', csv({}, { 'alm-examples': undefined })],
  ['Set spec.minKubeVersion', csv({ minKubeVersion: undefined })],
  ['Move the olm.properties', csv({}, { 'olm.properties': '[]' })],
  ['not base64', csv({ icon: [{ base64data: '<svg>' }] })],
  ['nothing will run', csv({ install: { strategy: 'deployment' } })],
  ['spaces between channels', annotated({ 'channels.v1': 'a, b' })],
  ['cannot unpack more than', noise(720_000)],
])('warning: %s', async (text, files) => {
  expect(await validate(files)).toEqual({ errors: [], warnings: [expect.stringContaining(text)] });
});

test('a removed API passes if it is optional, or a supported cluster still has it', async () => {
  const manifests = [{ group: 'policy', kind: 'PodDisruptionBudget', name: 'a' }];
  const properties = [{ type: 'olm.manifests.optional', value: { manifests } }];
  const nativeAPIs = [
    { group: 'autoscaling', version: 'v2beta2', kind: 'HorizontalPodAutoscaler' },
  ];
  const files = {
    ...OLD_BUDGET,
    ...csv({ nativeAPIs }),
    'metadata/properties.yaml': { properties },
  };
  expect((await validate(files)).errors).toEqual([]);
});

test('reports all at once, each with its file', async () => {
  const { errors } = await validate({
    ...csv({ version: 'x', customresourcedefinitions: {} }),
    ...annotated({ 'channels.v1': '' }),
  });
  expect(errors).toEqual([
    expect.stringMatching(/^manifests\/csv.yaml: spec.version/),
    expect.stringMatching(/^metadata\/annotations.yaml: /),
    expect.stringMatching(/^manifests\/csv.yaml: alm-examples has a Widget/),
    expect.stringMatching(/^manifests\/crd.yaml: Add CRD/),
  ]);
});

test("checks a catalog's requirements too", async () => {
  const required = (versionRange) => ({
    type: 'olm.package.required',
    value: { packageName: 'p', versionRange },
  });
  expect(await propertyErrors([required('>1.0.0'), required('~1')])).toEqual([
    expect.stringContaining('"~1"'),
  ]);
});
