import { expect, test } from 'vitest';
import { olmKindOf } from './detect-olm.ts';

const now = Date.parse('2030-01-01T00:01:00Z');
const ours = {
  metadata: { labels: { 'app.kubernetes.io/part-of': 'olm-ts' } },
  spec: { replicas: 1 },
};
const upstream = (replicas) => ({ metadata: {}, spec: { replicas } });
const lease = (renewTime) => ({
  spec: { holderIdentity: 'pod', renewTime, leaseDurationSeconds: 15 },
});

test.each([
  ['CRDs alone', {}, 'none'],
  ['our Deployment', { deployments: [ours], hasPackageApi: true }, 'olm-ts'],
  ['our engine outside the cluster', { leases: [lease('2030-01-01T00:00:55Z')] }, 'olm-ts'],
  ['the Lease of an engine that is gone', { leases: [lease('2030-01-01T00:00:00Z')] }, 'none'],
  ['upstream', { deployments: [upstream(1)] }, 'upstream'],
  ['both, so that ours is passive', { deployments: [ours, upstream(1)] }, 'upstream'],
  ['ours, with upstream scaled down', { deployments: [ours, upstream(0)] }, 'olm-ts'],
  ['a hosted control plane', { hasPackageApi: true }, 'upstream'],
])('%s', (_, signs, kind) => {
  expect(olmKindOf({ deployments: [], leases: [], hasPackageApi: false, ...signs }, now)).toBe(
    kind,
  );
});
