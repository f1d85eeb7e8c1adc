import { kinds, typeMeta } from '@olm-ts/api';
import { expect, test } from 'vitest';
import { inWriteOrder } from './write-order.ts';

const item = (kind, name = kind, rest = {}) => ({
  object: { ...typeMeta(kinds[kind]), metadata: { name }, ...rest },
});

test('CRDs go first, then the owner, and what depends on another object goes last', () => {
  const items = [
    item('RoleBinding'),
    item('Secret', 'token', { type: 'kubernetes.io/service-account-token' }),
    item('Subscription'),
    item('Secret'),
    item('ServiceAccount'),
    item('ClusterServiceVersion'),
    item('CustomResourceDefinition'),
  ];
  const stages = inWriteOrder(items, 'ClusterServiceVersion');
  expect(stages.map((stage) => stage.map(({ object }) => object.metadata.name))).toEqual([
    ['CustomResourceDefinition'],
    ['ClusterServiceVersion'],
    ['Secret', 'ServiceAccount'],
    ['RoleBinding', 'token', 'Subscription'],
  ]);
});
