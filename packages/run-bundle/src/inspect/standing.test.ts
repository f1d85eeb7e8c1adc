import { csv } from '@olm-ts/testing/bundles';
import { expect, test } from 'vitest';
import { standingOf } from './standing.ts';

function csvIn(version, phases) {
  const { metadata, ...rest } = csv('app', version);
  const status = { phase: phases.at(-1), conditions: phases.map((phase) => ({ phase })) };
  return { ...rest, metadata: { ...metadata, namespace: 'home' }, status };
}

function standing({ csvs = [], conditions, deployments = [] }) {
  const subscription = {
    metadata: { name: 'app', namespace: 'home' },
    spec: { name: 'app' },
    status: { installedCSV: 'app.v1.0.0', currentCSV: 'app.v2.0.0', conditions },
  };
  const snapshot = { subscriptions: [subscription], csvs, deployments };
  return standingOf(snapshot, { subscription, csv: csvs.at(-1) }, true);
}

test.each([
  [
    'the old one, while the new one is installed',
    ['Succeeded', 'Replacing'],
    ['Installing'],
    'app.v1.0.0',
  ],
  ['the old one, after the new one failed', ['Succeeded', 'Replacing'], ['Failed'], 'app.v1.0.0'],
  ['the new one, once it has succeeded', ['Succeeded', 'Replacing'], ['Succeeded'], 'app.v2.0.0'],
  ['none, if the old one never ran', ['Failed', 'Replacing'], ['Installing'], undefined],
])('what runs is %s', (_, old, next, expected) => {
  const { running, upgrade } = standing({ csvs: [csvIn('1.0.0', old), csvIn('2.0.0', next)] });
  expect(running?.metadata.name).toBe(expected);
  expect(upgrade?.csv).toBe(expected === 'app.v1.0.0' ? 'app.v2.0.0' : undefined);
});

test('nothing runs once the old pods have gone', () => {
  const old = csvIn('1.0.0', ['Succeeded', 'Replacing']);
  const [{ name }] = old.spec.install.spec.deployments;
  const deployments = [{ metadata: { name, namespace: 'home' }, status: {} }];
  expect(standing({ csvs: [old], deployments }).running).toBeUndefined();
});

test.each([
  ['UpgradeHeld', 'True', ['UpgradeHeld']],
  ['Deprecated', 'True', ['Deprecated']],
  ['Deprecated', 'False', []],
  ['UninstallBlocked', 'True', ['UninstallBlocked']],
  ['ResolutionFailed', 'True', ['UpgradeHeld']],
])('%s=%s gives the notices %j', (type, status, expected) => {
  expect(standing({ conditions: [{ type, status }] }).notices.map((each) => each.type)).toEqual(
    expected,
  );
});
