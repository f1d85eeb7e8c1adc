import { expect, test } from 'vitest';
import { contentSource, IMAGE } from '../testing/sources.ts';
import { catalogPodOf } from './catalog-pod.ts';
import { rotateCatalogPods } from './pod-rotation.ts';

const desired = catalogPodOf({
  source: contentSource(),
  image: IMAGE,
  namespace: { name: 'team' },
  helperImage: undefined,
});

function pod(
  name,
  { labels = {}, digest = 'a', is = ['Ready'], waiting = undefined, ...metadata } = {},
) {
  const container = {
    name: 'registry-server',
    imageID: `r.test/catalog@${digest}`,
    state: { waiting: { reason: waiting } },
  };
  return {
    metadata: { name, labels: { ...desired.metadata.labels, ...labels }, ...metadata },
    spec: { containers: [{ name: 'rewritten-by-admission' }] },
    status: {
      conditions: is.map((type) => ({ type, status: 'True' })),
      containerStatuses: [container],
    },
  };
}
const update = (changes = {}) => pod('update', { labels: { 'olm.catalogSource': '' }, ...changes });

test.each([
  { name: 'starts a missing pod', pods: [], want: ['create'] },
  { name: 'writes nothing once settled, whatever admission did', pods: [pod('a')], want: [] },
  {
    name: 'replaces a pod when the spec changes',
    pods: [pod('a', { labels: { 'olm.pod-spec-hash': 'old' } })],
    want: ['delete a', 'create'],
  },
  {
    name: 'replaces a disrupted pod',
    pods: [pod('a', { is: ['DisruptionTarget'] })],
    want: ['delete a', 'create'],
  },
  {
    name: 'does not wait for a terminating pod',
    pods: [pod('a', { deletionTimestamp: 't' })],
    want: ['create'],
  },
  {
    name: 'leaves a crashing pod to the kubelet',
    pods: [pod('a', { is: [], waiting: 'CrashLoopBackOff' })],
    want: [],
  },
  { name: 'polls with a second pod', pods: [pod('a')], due: true, want: ['poll'] },
  {
    name: 'polls with one pod at a time',
    pods: [pod('a'), update({ is: [] })],
    due: true,
    want: [],
  },
  {
    name: 'drops a poll that found the same image',
    pods: [pod('a'), update()],
    want: ['delete update'],
  },
  {
    name: 'drops a poll that cannot start',
    pods: [pod('a'), update({ is: [], waiting: 'ImagePullBackOff' })],
    want: ['delete update'],
  },
  {
    name: 'promotes a new image first',
    pods: [pod('a'), update({ digest: 'b' })],
    want: ['relabel update', 'delete a'],
  },
  {
    name: 'finishes a promotion after a crash',
    pods: [pod('a', { creationTimestamp: '1' }), pod('b', { creationTimestamp: '2' })],
    want: ['delete a'],
  },
])('$name', ({ pods, due = false, want }) => {
  const steps = rotateCatalogPods(desired, pods, due).map(({ action, pod, polls }) => {
    if (action === 'create') return polls ? 'poll' : 'create';
    return `${action} ${pod.metadata.name}`;
  });
  expect(steps).toEqual(want);
});

test('a new pod has a repeatable name, but not that of one that is terminating', () => {
  const nameBeside = (...pods) => rotateCatalogPods(desired, pods, false)[0].pod.metadata.name;
  expect(nameBeside()).toBe(nameBeside());
  expect(nameBeside(pod(nameBeside(), { deletionTimestamp: 't' }))).not.toBe(nameBeside());
});
