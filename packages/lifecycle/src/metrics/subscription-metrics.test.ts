import { addGauges, MOST_PER_NAMESPACE, withinShare } from '@olm-ts/controller-kit/metrics';
import { Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { isReady, subscriptionGauges } from './subscription-metrics.ts';

const subscription = (namespace, name, status, packageName = 'app') => ({
  metadata: { namespace, name },
  spec: { name: packageName },
  status: { conditions: [{ type: 'Ready', status, reason: 'Some' }] },
});

test('a crowded namespace keeps to its share, with what is stuck first, and crowds out no other', async () => {
  const all = [
    ...Array.from({ length: 5000 }, (_, i) =>
      subscription('crowded', `s${i}`, 'True', 'x'.repeat(9999)),
    ),
    subscription('crowded', 'stuck', 'False'),
    subscription('quiet', 'app', 'True'),
  ];
  const registry = new Registry();
  addGauges(
    registry,
    subscriptionGauges(() => withinShare(all, isReady)),
  );
  const text = await registry.metrics();
  expect(text.match(/^subscription_ready{namespace="crowded"/gm)).toHaveLength(MOST_PER_NAMESPACE);
  expect(text).toContain('name="stuck",package="app",reason="Some"} 0');
  expect(text).toContain('namespace="quiet"');
  expect(text).not.toContain('x'.repeat(254));
});
