import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isConditionTrue, kinds, ownerReferenceTo, resourceType, typeMeta } from '@olm-ts/api';
import { connect } from '@olm-ts/kube';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { NEVER_READY, startSandbox, type Sandbox } from './index.ts';

let sandbox: Sandbox;

async function createDeployment(namespace: string, { labels = {}, annotations = {} } = {}) {
  await sandbox.client.create({
    ...typeMeta(kinds.Namespace),
    metadata: { name: namespace, labels },
  });
  const name = { name: 'app', namespace };
  await sandbox.client.create({
    ...typeMeta(kinds.Deployment),
    metadata: { ...name, annotations },
    spec: {
      replicas: 2,
      selector: { matchLabels: { app: 'app' } },
      template: {
        metadata: { labels: { app: 'app' } },
        spec: { containers: [{ name: 'app', image: 'example.com/app:1' }] },
      },
    },
  });
  return {
    status: async () => (await sandbox.client.get(kinds.Deployment, name))?.status,
    patch: (patch: object) => sandbox.client.patch(kinds.Deployment, name, patch),
  };
}

describe('with a controller manager', () => {
  beforeAll(async () => {
    sandbox = await startSandbox();
  });
  afterAll(() => sandbox?.stop());

  test('a Deployment becomes ready, and again after a change', async () => {
    const { status, patch } = await createDeployment('ready');
    await expect.poll(status).toMatchObject({ availableReplicas: 2 });
    await patch({ spec: { template: { metadata: { annotations: { again: 'yes' } } } } });
    await expect
      .poll(status)
      .toMatchObject({ observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2 });
  });

  test('a Deployment is unready for as long as it is annotated so', async () => {
    const { status, patch } = await createDeployment('held');
    const isAvailable = async () => isConditionTrue((await status())?.conditions, 'Available');
    const annotate = (value: string | null) =>
      patch({ metadata: { annotations: { [NEVER_READY]: value } } });
    await expect.poll(isAvailable).toBe(true);
    await annotate('true');
    await expect.poll(isAvailable).toBe(false);
    await annotate(null);
    await expect.poll(isAvailable).toBe(true);
  });

  test('a pod security refusal reaches the Deployment', async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    const { status } = await createDeployment('restricted', { labels });
    await expect.poll(async () => JSON.stringify(await status())).toContain('violates PodSecurity');
  });

  test('a quota refusal reaches the Deployment', async () => {
    const { status, patch } = await createDeployment('quota');
    const metadata = { name: 'pods', namespace: 'quota' };
    const quota = resourceType('v1', 'ResourceQuota', 'Namespaced');
    await sandbox.client.create({ ...typeMeta(quota), metadata, spec: { hard: { pods: '2' } } });
    await expect.poll(() => sandbox.client.get(quota, metadata)).toHaveProperty('status.hard');
    await patch({ spec: { replicas: 5 } });
    await expect.poll(async () => JSON.stringify(await status())).toContain('exceeded quota');
  });

  test('garbage is collected', async () => {
    const { client } = sandbox;
    const configMap = (metadata: object) =>
      client.create({
        ...typeMeta(kinds.ConfigMap),
        metadata: { name: 'owner', namespace: 'default', ...metadata },
      });
    const owner = await configMap({});
    const owned = await configMap({ name: 'owned', ownerReferences: [ownerReferenceTo(owner)] });
    await client.delete(kinds.ConfigMap, owner.metadata);
    await expect.poll(() => client.get(kinds.ConfigMap, owned.metadata)).toBeUndefined();
  });

  test('another user has no rights until given some', async () => {
    const client = await connect({ kubeconfig: await sandbox.kubeconfigFor('tenant', ['team']) });
    await expect(client.list(kinds.Namespace)).rejects.toThrow(/tenant.* cannot list/);
    await sandbox.client.create({
      ...typeMeta(kinds.ClusterRoleBinding),
      metadata: { name: 'team' },
      roleRef: { kind: 'ClusterRole', name: 'view' },
      subjects: [{ kind: 'Group', name: 'team' }],
    });
    await expect.poll(() => client.list(kinds.Namespace)).not.toHaveLength(0);
    client.close();
  });
});

describe('without a controller manager', () => {
  beforeAll(async () => {
    sandbox = await startSandbox({ controllerManager: false });
  });
  afterAll(() => sandbox?.stop());

  test('a Deployment becomes ready unless it is annotated', async () => {
    const held = await createDeployment('held', { annotations: { [NEVER_READY]: 'true' } });
    const { status } = await createDeployment('ready');
    await expect.poll(status).toMatchObject({ observedGeneration: 1, availableReplicas: 2 });
    expect(await held.status()).toEqual({});
  });

  test("etcd's sockets are in a directory that only this user can open", () => {
    const directory = dirname(sandbox.kubeconfig);
    const sockets = readdirSync(directory, { withFileTypes: true }).filter((it) => it.isSocket());
    expect(sockets.map(({ name }) => name)).toEqual(['etcd-clients:0', 'etcd-peers:0']);
    expect(statSync(directory).mode & 0o777).toBe(0o700);
  });

  test('stopping leaves no server and no file', async () => {
    await sandbox.stop();
    expect(existsSync(dirname(sandbox.kubeconfig))).toBe(false);
    await expect(fetch(sandbox.client.server)).rejects.toMatchObject({
      cause: { code: 'ECONNREFUSED' },
    });
  });
});
