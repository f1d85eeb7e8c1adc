import { expect, test } from 'vitest';
import { owesPodInputs } from './object-set.ts';

test.each([
  ['ConfigMap', 'Unknown', true],
  ['Secret', 'Unknown', true],
  ['BundleSecret', 'Unknown', true],
  ['BundleSecret', 'Created', false],
  ['Service', 'Unknown', false],
])('whether pods wait for a %s step that is %s', (kind, status, waits) => {
  const plan = { status: { plan: [{ resolving: 'app.v1', resource: { kind }, status }] } };
  expect(owesPodInputs(plan, 'app.v1')).toBe(waits);
  expect(owesPodInputs(plan, 'other.v1')).toBe(false);
});
