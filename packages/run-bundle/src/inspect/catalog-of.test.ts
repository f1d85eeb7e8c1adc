import { diagnose } from '@olm-ts/diagnosis';
import { expect, test } from 'vitest';
import { observe } from '../cluster/snapshot.ts';
import { asReported } from './catalog-of.ts';

test.each([
  ['false', 'Resolving'],
  ['true', 'CatalogSourceNotFound'],
])('with exclude-global %s, a global catalog is diagnosed as %s', async (value, want) => {
  const name = { name: 'community', namespace: 'olm' };
  const subscription = {
    metadata: { name: 'app', namespace: 'home' },
    spec: { name: 'app', source: 'community', sourceNamespace: 'olm' },
    // Upstream OLM reports on the global catalogs even where they are excluded.
    status: { catalogHealth: [{ catalogSourceRef: name, healthy: true }] },
  };
  const annotations = { 'olm.operatorframework.io/exclude-global-namespace-resolution': value };
  const status = { connectionState: { lastObservedState: 'READY' } };
  const snapshot = {
    operatorGroups: [{ metadata: { namespace: 'home', annotations } }],
    catalogSources: [{ metadata: name, status }],
    installPlans: [],
    csvs: [],
  };
  const observed = observe(snapshot, subscription);
  expect(diagnose(observed).reason).toBe(want);
  expect(diagnose({ ...observed, catalogSource: asReported(observed) }).reason).toBe(want);
});
