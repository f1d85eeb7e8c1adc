import { expect, test } from 'vitest';
import { whyUnsupported } from './kubernetes.ts';

test.each(['v1.9.0', 'v1.17.2', 'v1.24.17-eks-5e0fdde'])('%s is refused by name', (version) => {
  expect(whyUnsupported(version)).toContain(`${version}, and this OLM needs 1.25 or newer`);
});

// A server built without its version calls itself v0.0.0.
test.each(['v1.25.0-gke.1', 'v1.34.3+k3s1', 'v1.100.0', 'v0.0.0-master'])(
  '%s passes',
  (version) => {
    expect(whyUnsupported(version)).toBeUndefined();
  },
);
