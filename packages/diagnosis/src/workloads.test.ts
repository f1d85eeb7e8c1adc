import { expect, test } from 'vitest';
import { diagnoseDeployment } from './index.ts';
import * as a from './testing/observed.ts';

const waiting = (reason, message) => a.container({ state: { waiting: { reason, message } } });
const crashed = { terminated: { exitCode: 1 } };
const crashLoop = a.container({
  restartCount: 1,
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: crashed,
});
const unscheduled = (message) => ({
  conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }],
});
const refused = (message) => a.deployment([{ type: 'ReplicaFailure', status: 'True', message }]);
const ofPod = (status, events = []) =>
  diagnoseDeployment('rollout', a.deployment(), { pods: [a.pod(status)], events });

test.each([
  [
    'ImageNotFound',
    true,
    waiting('ErrImagePull', 'rpc error: code = NotFound desc = app:1: not found'),
  ],
  [
    'ImagePullDenied',
    true,
    waiting('ErrImagePull', 'pull access denied, no basic auth credentials'),
  ],
  ['ImagePullFailed', false, waiting('ErrImagePull', 'dial tcp: i/o timeout')],
  ['ImagePullFailed', true, waiting('InvalidImageName', 'invalid reference format')],
  ['ContainerMisconfigured', false, waiting('CreateContainerConfigError', 'secret "x" not found')],
  [
    'ContainerMisconfigured',
    true,
    waiting('CreateContainerConfigError', 'container has runAsNonRoot and image will run as root'),
  ],
  ['CrashLoop', false, a.container({ state: crashed })],
  ['CrashLoop', true, crashLoop],
  [
    'WrongArchitecture',
    true,
    a.container({
      state: { terminated: { exitCode: 255, message: 'exec /manager: exec format error' } },
    }),
  ],
  [
    'CrashLoop',
    false,
    a.container({ restartCount: 2, state: { running: {} }, lastState: crashed }),
  ],
  ['Unschedulable', true, unscheduled('0/1 nodes are available: 1 Insufficient cpu.')],
  ['Unschedulable', false, unscheduled('no nodes available to schedule pods')],
  ['PodNotReady', false, a.container({ state: { running: {} } })],
])('%s, certain: %s', (reason, certain, status) => {
  expect(ofPod(status)).toMatchObject({ reason, certain, object: { kind: 'Pod' } });
});

test('waits for an autoscaler that is adding a node', () => {
  const events = [a.event('TriggeredScaleUp', 'pod triggered scale-up', 'Normal')];
  expect(ofPod(unscheduled('1 Insufficient cpu.'), events).certain).toBe(false);
});

test("takes the registry's answer from the event while the kubelet backs off", () => {
  const events = [
    a.event('Failed', 'Failed to pull image "registry.test/app:1": manifest unknown'),
  ];
  expect(ofPod(waiting('ImagePullBackOff', 'Back-off pulling image'), events)).toMatchObject({
    reason: 'ImageNotFound',
    cause: 'Container manager cannot pull image registry.test/app:1: manifest unknown',
  });
});

test('words a refusal the same for each attempt', () => {
  const attempt = (pod) =>
    diagnoseDeployment('rollout', refused(`pods "${pod}" is forbidden: exceeded quota: q`), {});
  expect(attempt('app-abc')).toMatchObject({ reason: 'QuotaExceeded', certain: true });
  expect(attempt('app-abc')).toEqual(attempt('app-xyz'));
});

test('waits for a ServiceAccount that is about to appear', () => {
  expect(diagnoseDeployment('rollout', refused('serviceaccount "app" not found'), {}).certain).toBe(
    false,
  );
});

test('does not blame a new version for the pods of the one before', () => {
  const pods = [a.pod(crashLoop, { ownerReferences: [{ name: 'app-old' }] })];
  const progressing = a.deployment([
    { type: 'Progressing', message: 'ReplicaSet "app-new" is progressing.' },
  ]);
  expect(diagnoseDeployment('rollout', progressing, { pods }).reason).toBe('DeploymentNotReady');
  expect(diagnoseDeployment('rollout', a.deployment([], 2), { pods }).reason).toBe(
    'DeploymentNotReady',
  );
});
