import { describe, expect, test } from 'vitest';
import { describeDiagnosis, diagnose } from './index.ts';
import * as a from './testing/observed.ts';

const raised = (type, reason, message) => ({ type, status: 'True', reason, message });
const unsatisfiable = (message) => ({
  conditions: [raised('ResolutionFailed', 'ConstraintsNotSatisfiable', message)],
});
const failedPlan = (message) =>
  a.plan({ phase: 'Failed', conditions: [{ type: 'Installed', status: 'False', message }] });
const succeeded = a.observedCsv({ phase: 'Succeeded' });
const upgrading = a.subscription({ installedCSV: 'app.v1', currentCSV: 'app.v2' });
const toV2 = (phase, approved) =>
  a.plan({ phase }, { clusterServiceVersionNames: ['app.v2'], approval: 'Manual', approved });
const unmet = (...requirementStatus) =>
  a.observedCsv({ phase: 'Pending', reason: 'RequirementsNotMet', requirementStatus });

describe('readiness', () => {
  test('is lost while the plan that waits stands in for a refused one', () => {
    const installPlan = a.plan(
      { phase: 'RequiresApproval' },
      { clusterServiceVersionNames: ['app.v3'], approval: 'Manual', approved: false },
    );
    installPlan.metadata.annotations = { 'olm.plan-bypasses': 'app.v2' };
    const refusedPlans = [{ ...toV2('Failed', true), status: { message: 'too new' } }];
    expect(diagnose(a.rollingOut({ csv: succeeded, installPlan, refusedPlans }))).toMatchObject({
      reason: 'UpgradeRefused',
      cause: expect.stringMatching(
        /app.v3 waits for approval.*app.v2 could not be installed: too new/,
      ),
    });
  });

  test.each([
    ['the wanted CSV has succeeded', { csv: succeeded }],
    [
      'an upgrade only waits for approval',
      { csv: succeeded, subscription: upgrading, installPlan: toV2('RequiresApproval', false) },
    ],
    [
      "upstream reports a neighbour's conflict",
      {
        csv: succeeded,
        subscription: a.subscription({
          installedCSV: 'app.v1',
          ...unsatisfiable('subscription app-2 exists'),
        }),
      },
    ],
    ['the catalog of a healthy operator is down', { csv: succeeded, catalogSource: undefined }],
  ])('is ready when %s', (_, changes) => {
    expect(diagnose(a.rollingOut(changes))).toBeUndefined();
  });

  test.each([
    [
      'its own channel does not exist',
      {
        csv: succeeded,
        subscription: a.subscription({
          installedCSV: 'app.v1',
          ...unsatisfiable('subscription app exists, no operators found in channel x'),
        }),
      },
    ],
    ['the CSV is still installing', {}],
    [
      'an approved upgrade has no CSV yet',
      { csv: succeeded, subscription: upgrading, installPlan: toV2('Installing', true) },
    ],
    [
      'the caller wants a newer CSV than the Subscription knows',
      { csv: succeeded, wantedCsv: 'app.v2' },
    ],
    [
      'the operator is broken while its upgrade waits',
      { subscription: upgrading, installPlan: toV2('RequiresApproval', false) },
    ],
  ])('is not ready when %s', (_, changes) => {
    expect(diagnose(a.rollingOut(changes))).toBeDefined();
  });
});

test.each([
  ['NoOperatorGroup', true, { operatorGroups: [] }],
  ['TooManyOperatorGroups', true, { operatorGroups: [a.group('a'), a.group('b')] }],
  [
    'ServiceAccountNotFound',
    true,
    {
      operatorGroups: [
        a.group('a', { status: { conditions: [raised('OperatorGroupServiceAccount')] } }),
      ],
    },
  ],
  ['CatalogSourceNotFound', true, { catalogSource: undefined }],
  ['CatalogNotReady', false, { catalogSource: a.catalog({}) }],
  [
    'CatalogUnavailable',
    true,
    { catalogSource: a.catalog({ reason: 'SpecInvalidError', message: 'no image' }) },
  ],
  [
    'ImagePullDenied',
    true,
    { catalogSource: a.catalog({ reason: 'RegistryServerError', message: '401 Unauthorized' }) },
  ],
  ['Resolving', false, {}],
  [
    'PackageNotFound',
    true,
    { subscription: a.subscription(unsatisfiable('no operators found in package app')) },
  ],
  [
    'ChannelNotFound',
    true,
    {
      subscription: a.subscription(unsatisfiable('no operators found in channel x of package app')),
    },
  ],
  [
    'UnmetDependency',
    true,
    {
      subscription: a.subscription(
        unsatisfiable('bundle app.v1 requires an operator with package: db'),
      ),
    },
  ],
  [
    'BundleUnpacking',
    false,
    { subscription: a.subscription({ conditions: [raised('BundleUnpacking')] }) },
  ],
  [
    'RequiresApproval',
    false,
    { installPlan: a.plan({ phase: 'RequiresApproval' }, { approval: 'Manual', approved: false }) },
  ],
  [
    'UnsafeCrdChange',
    true,
    { installPlan: failedPlan('risk of data loss updating "widgets.test"') },
  ],
  [
    'MissingApi',
    true,
    { installPlan: failedPlan('api-server resource not found installing ServiceMonitor m') },
  ],
  [
    'PermissionDenied',
    true,
    {
      installPlan: a.plan({
        phase: 'Installing',
        message: 'retrying execution due to error: roles is forbidden',
      }),
    },
  ],
  [
    'InstallPlanRetrying',
    false,
    { installPlan: a.plan({ phase: 'Installing', message: 'etcdserver: leader changed' }) },
  ],
])('before there is a CSV: %s', (reason, certain, changes) => {
  expect(diagnose(a.observed(changes))).toMatchObject({ reason, certain });
});

test.each([
  [
    'UnsupportedOperatorGroup',
    true,
    { csv: a.observedCsv({ phase: 'Failed', reason: 'UnsupportedOperatorGroup' }) },
  ],
  [
    'KubernetesTooOld',
    true,
    { csv: unmet({ kind: 'ClusterServiceVersion', status: 'PresentNotSatisfied' }) },
  ],
  [
    'MissingApi',
    true,
    { csv: unmet({ kind: 'Route', name: 'v1.route.test', status: 'NotPresent' }) },
  ],
  [
    'MissingApi',
    false,
    { csv: unmet({ kind: 'CustomResourceDefinition', name: 'dbs.test', status: 'NotPresent' }) },
  ],
  [
    'RequirementsNotMet',
    false,
    { csv: unmet({ kind: 'ServiceAccount', name: 'app', status: 'NotPresent' }) },
  ],
  [
    'UnsafeCrdChange',
    true,
    { csv: unmet(), installPlan: failedPlan('error validating existing CRs against new') },
  ],
  ['DeploymentNotReady', false, {}],
])('once there is a CSV: %s, certain: %s', (reason, certain, changes) => {
  expect(diagnose(a.rollingOut(changes))).toMatchObject({ reason, certain });
});

test("finds the crashing catalog pod behind upstream's silence", () => {
  const crash = a.container({ restartCount: 3, lastState: { terminated: { exitCode: 1 } } });
  const pods = [a.pod(crash, { labels: { 'olm.catalogSource': 'catalog' } })];
  const catalogSource = a.catalog({ connectionState: { lastObservedState: 'TRANSIENT_FAILURE' } });
  expect(diagnose(a.observed({ catalogSource, pods }))).toMatchObject({
    stage: 'catalog',
    reason: 'CrashLoop',
    container: 'manager',
  });
});

test('describes a diagnosis with its object, cause and way out', () => {
  expect(describeDiagnosis(diagnose(a.observed({ operatorGroups: [] })))).toBe(
    'Subscription demo/app: Namespace demo has no OperatorGroup. Create one there; an empty spec serves all namespaces.',
  );
});
