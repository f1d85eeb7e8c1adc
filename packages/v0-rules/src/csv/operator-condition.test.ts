import { operatorConditionFor } from '@olm-ts/installer';
import { appCsv } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { mirroredConditions, upgradeBlocker } from './operator-condition.ts';

const upgradeable = (status) => [{ type: 'Upgradeable', status, message: 'busy' }];

test.each([
  [{}, false],
  [{ conditions: upgradeable('False') }, true],
  [{ conditions: upgradeable('Unknown') }, false],
  [{ conditions: upgradeable('False'), overrides: upgradeable('True') }, false],
  [{ conditions: upgradeable('True'), overrides: upgradeable('Unknown') }, true],
])('%j blocks an upgrade: %s', (spec, blocks) => {
  expect(upgradeBlocker({ metadata: {}, spec })).toBe(
    blocks ? 'the operator is not upgradeable: busy' : undefined,
  );
});

test("follows the CSV's accounts, and keeps what others wrote", () => {
  const permission = (serviceAccountName) => ({ serviceAccountName, rules: [] });
  const strategy = {
    permissions: ['b', 'a'].map(permission),
    clusterPermissions: [permission('a')],
  };
  const overrides = upgradeable('True');
  const live = { spec: { overrides, serviceAccounts: ['edited'] } };
  expect(operatorConditionFor(appCsv('app.v1', { strategy }), live).spec).toEqual({
    overrides,
    deployments: ['app'],
    serviceAccounts: ['a', 'b'],
  });
});

test.each([
  { name: 'withdrawn from the spec', status: 'False', observedGeneration: 1, blocks: false },
  { name: 'written for this generation', status: 'False', observedGeneration: 2, blocks: true },
  { name: 'allowing this generation', status: 'True', observedGeneration: 2, blocks: false },
  { name: 'allowing another generation', status: 'True', observedGeneration: 3, blocks: true },
])('a condition in the status alone, $name', ({ status, observedGeneration, blocks }) => {
  const metadata = { generation: 2 };
  const written = [{ type: 'Upgradeable', status, observedGeneration }];
  const conditions = mirroredConditions({ metadata, status: { conditions: written } });
  expect(upgradeBlocker({ metadata, status: { conditions } }) !== undefined).toBe(blocks);
});
