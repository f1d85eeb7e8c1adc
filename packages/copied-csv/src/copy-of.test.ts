import { expect, test } from 'vitest';
import { copyOf } from './copy-of.ts';
import { operatorsServing } from './operators-serving.ts';
import { original, WIDGET } from './testing/original.ts';

test('a Minimal copy holds exactly what lists need', () => {
  const { name, version, kind, displayName } = WIDGET;
  expect(copyOf(original(), 'tenant', { detail: 'Minimal' })).toStrictEqual({
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: {
      name: 'widgets.v1.1.0',
      namespace: 'tenant',
      labels: { tier: 'gold', 'olm.copiedFrom': 'ops' },
      annotations: { 'olm.operatorGroup': 'global', 'olm.operatorNamespace': 'ops' },
    },
    spec: {
      displayName: 'Widgets',
      version: '1.1.0',
      replaces: 'widgets.v1.0.0',
      provider: { name: 'Example' },
      install: { strategy: 'deployment' },
      customresourcedefinitions: { owned: [{ name, version, kind, displayName }] },
    },
    status: {
      phase: 'Succeeded',
      reason: 'Copied',
      message: 'The operator is running in ops but is managing this namespace',
      lastUpdateTime: '2026-01-01T00:00:00Z',
    },
  });
});

test('by default a copy also holds what detail pages and forms read, and nothing else', () => {
  const csv = original();
  const copy = copyOf(csv, 'tenant');
  const { description, icon, provider } = csv.spec;
  expect(copy).toMatchObject({
    metadata: { annotations: { 'alm-examples': '[]' } },
    spec: {
      description,
      icon,
      provider,
      customresourcedefinitions: { owned: [WIDGET] },
      install: {
        spec: {
          deployments: [{ name: 'manager' }],
          permissions: [{ serviceAccountName: 'manager' }],
        },
      },
    },
    status: { conditions: csv.status?.conditions },
  });
  expect(JSON.stringify(copy)).not.toMatch(/dropped|targetNamespaces/);
  expect(csv).toEqual(original());
});

test.each([
  [16_384, true],
  [16_385, false],
  [0, false],
])('an icon of %i bytes is kept: %s', (length, kept) => {
  const csv = original();
  csv.spec.icon = [{ base64data: 'A'.repeat(length), mediatype: 'image/png' }];
  expect('icon' in copyOf(csv, 'tenant').spec).toBe(kept);
});

test('a bare CSV gets the fields without which the console throws', () => {
  const spec = { displayName: '', icon: [], install: { strategy: 'deployment' } };
  const copy = copyOf({ ...original(), spec, status: undefined }, 'tenant');
  expect(copy).toMatchObject({ spec: { provider: {}, install: {} }, status: { reason: 'Copied' } });
  expect(copy.spec).not.toHaveProperty('icon');
});

test.each(['Console', 'Minimal'] as const)(
  'copying a copy as %s is copying its original',
  (detail) => {
    expect(copyOf(copyOf(original(), 'a'), 'b', { detail })).toEqual(
      copyOf(original(), 'b', { detail }),
    );
  },
);

test('a tenant is served by its own CSVs and by the global ones of a protected namespace', () => {
  const scoped = original();
  scoped.metadata = {
    name: 'scoped',
    namespace: 'x',
    annotations: { 'olm.targetNamespaces': 'shared' },
  };
  const own = { ...original(), metadata: { name: 'own', namespace: 'tenant' } };
  const shared = [copyOf(original(), 'shared'), copyOf(scoped, 'shared')];
  for (const local of [[own], [own, copyOf(original(), 'tenant')]]) {
    const serving = operatorsServing('tenant', { local, shared });
    expect(serving.map(({ metadata }) => metadata.name)).toEqual(['own', 'widgets.v1.1.0']);
  }
});

test.each(['Minimal', 'Console'])('a %s copy keeps what a console reads to uninstall', (detail) => {
  const annotations = {
    'console.openshift.io/disable-operand-delete': 'true',
    'operator.openshift.io/uninstall-message': 'Back up first.',
  };
  const annotated = { ...original(), metadata: { ...original().metadata, annotations } };
  expect(copyOf(annotated, 'team', { detail }).metadata.annotations).toMatchObject(annotations);
});
