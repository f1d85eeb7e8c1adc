import { kinds, resourceType, typeMeta } from '@olm-ts/api';
import { connect, waitFor } from '@olm-ts/kube';
import { NEVER_READY } from '@olm-ts/sandbox';
import { bundle, crd, withPod } from '@olm-ts/testing/bundles';
import { intercept } from '@olm-ts/testing/intercept';
import { inventory } from '@olm-ts/testing/inventory';
import { operatorGroup } from '@olm-ts/testing/objects';
import { describe, expect, test, vi } from 'vitest';
import { runBundle, upgradeBundle } from '../index.ts';
import { usePlainCluster } from '../testing/plain-cluster.ts';

const cluster = usePlainCluster();
const QUOTA = resourceType('v1', 'ResourceQuota', 'Namespaced');
const only = (type) => ({ installModes: [{ type, supported: true }] });
const failureOf = (run) =>
  run.then(
    () => expect.unreachable('It succeeded.'),
    (error) => error,
  );

describe('refuses before the first write', () => {
  const autoscaler = {
    apiVersion: 'autoscaling.k8s.io/v1',
    kind: 'VerticalPodAutoscaler',
    metadata: { name: 'metrics' },
  };
  const oldCrd = { ...crd('old.example.test'), apiVersion: 'apiextensions.k8s.io/v1beta1' };
  const badService = {
    ...typeMeta(kinds.Service),
    metadata: { name: 'bad' },
    spec: { ports: [{ port: 0 }] },
  };

  test.for([
    {
      what: 'a missing namespace',
      options: { namespace: 'absent' },
      says: /absent does not exist.*--create-namespace/,
    },
    {
      what: 'a missing target',
      options: { installMode: 'SingleNamespace=absent' },
      says: /absent does not exist/,
    },
    {
      what: 'an unsupported install mode',
      csv: only('OwnNamespace'),
      options: { installMode: 'AllNamespaces' },
      says: /supports OwnNamespace/,
    },
    {
      what: 'a mode that needs targets',
      csv: only('SingleNamespace'),
      says: /supports SingleNamespace.*--install-mode/,
    },
    {
      what: 'a group that does not fit',
      csv: only('AllNamespaces'),
      groups: ['one'],
      says: /OwnNamespace InstallModeType not supported/,
    },
    {
      what: 'a group with other targets',
      groups: ['one'],
      options: { installMode: 'AllNamespaces' },
      says: /asks for all namespaces/,
    },
    { what: 'several groups', groups: ['one', 'two'], says: /several OperatorGroups.*one, two/ },
    {
      what: 'an unmet dependency',
      csv: { requires: [crd('db.example.test')] },
      says: /db\.example\.test.*--index-image/s,
    },
    {
      what: 'a missing API',
      csv: { manifests: [autoscaler] },
      says: /VerticalPodAutoscaler.*Install what provides/,
    },
    { what: 'a v1beta1 CRD', csv: { owns: [oldCrd] }, says: /removed v1beta1 CRDs/ },
    { what: 'a cluster that is too old', csv: { minKubeVersion: '99.0.0' }, says: /99\.0\.0/ },
    {
      what: 'an invalid manifest',
      csv: { manifests: [badService] },
      says: /Service "bad" is invalid/,
    },
  ])('$what', async ({ csv, options, groups = [], says }) => {
    const place = await cluster.place();
    const { client, namespace } = place;
    for (const name of groups) await client.apply(operatorGroup(namespace, undefined, name));

    await expect(
      runBundle(bundle('refused', '1.0.0', csv), { ...place, ...options }),
    ).rejects.toThrow(says);
    expect(await inventory(client, namespace)).toEqual(
      groups.map((name) => `OperatorGroup/${name}`),
    );
    expect(
      await client.get(kinds.CustomResourceDefinition, crd('refused.example.test').metadata),
    ).toBeUndefined();
  });

  test('a user without the rights', async () => {
    const place = await cluster.place();
    const client = await connect({ kubeconfig: await cluster.sandbox.kubeconfigFor('guest') });
    const error = await failureOf(runBundle(bundle('denied'), { ...place, client }));
    client.close();
    expect(error).toMatchObject({
      code: 'PERMISSION_DENIED',
      message: expect.stringContaining('may not write configmaps'),
    });
  });

  test('APIs that an operator in another namespace already provides', async () => {
    await runBundle(bundle('twice'), await cluster.place());
    await expect(runBundle(bundle('twice'), await cluster.place())).rejects.toThrow(
      /provide the same apis/,
    );
  });

  test('an upgrade that existing objects would not fit', async () => {
    const place = await cluster.place();
    const { client, namespace } = place;
    const group = 'unsafe.example.test';
    await runBundle(bundle('unsafe'), place);
    await client.apply({
      apiVersion: `${group}/v1`,
      kind: 'Widget',
      metadata: { name: 'old', namespace },
    });
    const before = await inventory(client, namespace);

    const upgrade = (changes) =>
      upgradeBundle(bundle('unsafe', '2.0.0', { owns: [crd(group, changes)] }), place);
    const schema = { type: 'object', required: ['size'], properties: { size: { type: 'string' } } };
    await expect(upgrade({ schema })).rejects.toThrow(`${namespace}/old`);
    expect(await inventory(client, namespace)).toEqual(before);
  });
});

/** Runs a bundle into its namespace's pod security. `lift` resolves once pods are admitted. */
async function refusedByPodSecurity(name) {
  const enforce = 'pod-security.kubernetes.io/enforce';
  const place = await cluster.place({ [enforce]: 'restricted' });
  const { client, namespace } = place;
  const error = await failureOf(runBundle(bundle(name), place));
  async function lift() {
    const labels = { [enforce]: null };
    await client.patch(kinds.Namespace, { name: namespace }, { metadata: { labels } });
    // Admission reads namespaces from a cache.
    const spec = { containers: [{ name: 'probe', image: 'probe' }] };
    const pod = { ...typeMeta(kinds.Pod), metadata: { name: 'probe', namespace }, spec };
    await vi.waitFor(() => client.create(pod, { dryRun: true }), { timeout: 60_000 });
  }
  return { place, error, lift };
}

describe.concurrent('names the cause of a rollout that fails', () => {
  test('pod security, and a rerun starts over if no pod was made since', async (context) => {
    const { expect, onTestFinished } = context;
    const { place, error, lift } = await refusedByPodSecurity('lax');
    expect(error.diagnosis).toMatchObject({
      stage: 'rollout',
      reason: 'PodSecurityViolation',
      object: { kind: 'Deployment', name: 'lax' },
    });
    expect(error.message).toMatch(/runAsNonRoot.*Way out:/s);

    // The policy holds until the rerun's first write, so no pod can be made before it has decided.
    const client = await connect({ kubeconfig: cluster.sandbox.kubeconfig });
    onTestFinished(() => client.close());
    let lifted;
    intercept(client, async (call, send) => {
      if (call.method !== 'GET' && !call.path.endsWith('reviews')) await (lifted ??= lift());
      return send();
    });
    expect(await runBundle(bundle('lax'), { ...place, client })).toMatchObject({
      action: 'reinstall',
    });
  });

  test('pod security, and a rerun carries on once the pod runs', async ({ expect }) => {
    const { place, error, lift } = await refusedByPodSecurity('mended');
    expect(error.diagnosis.reason).toBe('PodSecurityViolation');
    await lift();
    const name = { name: 'mended', namespace: place.namespace };
    await waitFor(place.client, kinds.Deployment, name, (live) => live.status?.availableReplicas);
    expect(await runBundle(bundle('mended'), place)).toMatchObject({ action: 'resume' });
  });

  test('a PriorityClass that no simulated pod will create', async ({ expect }) => {
    const needy = withPod(bundle('priority'), { priorityClassName: 'absent' });
    const error = await failureOf(
      runBundle(needy, { ...(await cluster.place()), sandboxed: true }),
    );
    expect([error.code, error.diagnosis.reason]).toEqual([
      'INSTALL_FAILED',
      'MissingPriorityClass',
    ]);
  });

  test('a quota', async ({ expect }) => {
    const place = await cluster.place();
    const metadata = { name: 'tight', namespace: place.namespace };
    await place.client.create({ ...typeMeta(QUOTA), metadata, spec: { hard: { pods: '0' } } });
    // Kubernetes enforces a quota's status, not its spec.
    await waitFor(place.client, QUOTA, metadata, (live) => live.status?.used);
    const error = await failureOf(runBundle(bundle('greedy'), place));
    expect(error.diagnosis).toMatchObject({
      reason: 'QuotaExceeded',
      cause: expect.stringContaining('tight'),
    });
  });

  test("an OperatorGroup's account that lacks the rights", async ({ expect }) => {
    const place = await cluster.place();
    const { client, namespace } = place;
    await client.create({
      ...typeMeta(kinds.ServiceAccount),
      metadata: { name: 'weak', namespace },
    });
    await client.apply(operatorGroup(namespace, { serviceAccountName: 'weak' }));
    const error = await failureOf(runBundle(bundle('scoped'), place));
    expect(error.diagnosis).toMatchObject({
      stage: 'install plan',
      reason: 'PermissionDenied',
      cause: expect.stringContaining('weak'),
    });
  });

  test('a stall, with the last cause seen at the timeout', async ({ expect }) => {
    const stalled = bundle('stalled', '1.0.0', { annotations: { [NEVER_READY]: 'true' } });
    const place = await cluster.place();
    const timeoutMs = 100_000;
    let stall;
    function onProgress({ type, message, diagnosis }) {
      if (type !== 'waiting' || diagnosis.stage !== 'rollout' || !/not ready/.test(message)) return;
      stall = diagnosis;
      expire();
    }
    // The deadline's timer is fired by hand, once the install has got as far as it can.
    const timers = vi.spyOn(globalThis, 'setTimeout');
    const failure = failureOf(runBundle(stalled, { ...place, timeoutMs, onProgress }));
    const deadline = timers.mock.calls.find(([, ms]) => ms === timeoutMs);
    timers.mockRestore();
    const [expire] = deadline;

    const error = await failure;
    expect(error).toMatchObject({ code: 'TIMEOUT', diagnosis: stall });
    expect(error.message).toMatch(
      /Timed out after 100 s.*Installing stalled\.v1\.0\.0.*not ready/s,
    );
  });
});
