import { kinds, typeMeta } from '@olm-ts/api';
import { issueServingCertificate, serviceDnsNames } from '@olm-ts/certificates';
import { certificateSecret, csvOwner } from '@olm-ts/installer';
import { NEVER_READY } from '@olm-ts/sandbox';
import { csv, useOlmCluster } from '@olm-ts/testing';
import { createAll, heavyObjects } from '@olm-ts/testing/abuses';
import { describe, expect, test } from 'vitest';
import { operatorPod } from '@olm-ts/testing/operator-pod';
import { CSV, history, tenant, writesAfterRestart } from './testing/tenant.ts';
import { converter, validator } from './testing/webhooks.ts';

const cluster = useOlmCluster({}, { admissionWebhooks: true });
const [V1, SECRET] = ['app.v1.0.0', 'app-service-cert'];
const VALIDATING = kinds.ValidatingWebhookConfiguration;

/** Leaves an install's cluster-wide binding as OLM v0 did at times. */
async function unlabelBinding(ns) {
  const [{ metadata }] = await ns.labelled(kinds.ClusterRoleBinding);
  return cluster.client.patch(kinds.ClusterRoleBinding, metadata, { metadata: { labels: null } });
}

describe('admission webhooks', () => {
  test('are called over the issued certificate, in the target namespaces only', async () => {
    const ns = await tenant(cluster);
    const pod = await operatorPod(ns, 'app');
    await ns.install(csv('app', '1.0.0', { webhookdefinitions: [validator(pod.port)] }));
    await pod.mount();
    const attempt = (namespace) => {
      const metadata = { name: 'bad', namespace, labels: { checked: 'true' } };
      const object = { ...typeMeta(kinds.ConfigMap), metadata, data: { bad: 'yes' } };
      return cluster.client.create(object, { dryRun: true }).then(() => 'allowed', String);
    };

    await expect.poll(() => attempt(ns.namespace)).toContain('refused by the operator');
    expect(await attempt('default')).toBe('allowed');
  });

  test('are restored after an edit or a deletion, and go with the CSV', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app', '1.0.0', { webhookdefinitions: [validator()] }));
    const [original] = await ns.labelled(VALIDATING);
    const webhooks = async () => (await ns.labelled(VALIDATING))[0]?.webhooks;

    const edited = { ...original.webhooks[0], failurePolicy: 'Ignore' };
    await cluster.client.patch(VALIDATING, original.metadata, { webhooks: [edited] });
    await expect.poll(webhooks).toEqual(original.webhooks);
    await cluster.client.delete(VALIDATING, original.metadata);
    await expect.poll(webhooks).toEqual(original.webhooks);
    await ns.delete(kinds.Service, 'app-service');
    await ns.until(kinds.Service, 'app-service');

    await ns.delete(CSV, V1);
    await ns.gone(CSV, V1);
    expect(await ns.labelled(VALIDATING)).toEqual([]);
  });

  test('go when their CSV went without its finalizer', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app', '1.0.0', { webhookdefinitions: [validator()] }));
    await cluster.stop();
    await ns.patch(CSV, V1, { metadata: { finalizers: null } });
    await ns.delete(CSV, V1);
    await cluster.start();
    await expect.poll(() => ns.labelled(VALIDATING)).toEqual([]);
  });

  test('settle while a renewed certificate cannot be saved', async () => {
    const ns = await tenant(cluster, { group: { serviceAccountName: 'installer' } });
    const all = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
    const metadata = { name: ns.namespace };
    const rules = [{ ...all, apiGroups: [VALIDATING.group] }];
    await cluster.client.create({ ...typeMeta(kinds.ClusterRole), metadata, rules });
    await cluster.client.create({
      ...typeMeta(kinds.ClusterRoleBinding),
      metadata,
      roleRef: { apiGroup: kinds.Role.group, kind: 'ClusterRole', ...metadata },
      subjects: [{ kind: 'ServiceAccount', name: 'installer', namespace: ns.namespace }],
    });
    await ns.account('installer', [all]);
    await ns.install(csv('app', '1.0.0', { webhookdefinitions: [validator()] }));

    await ns.patch(kinds.Role, 'installer', { rules: [{ ...all, verbs: ['get'] }] });
    const installer = cluster.client.impersonate(`system:serviceaccount:${ns.namespace}:installer`);
    const mayList = () =>
      installer.list(kinds.Secret, { namespace: ns.namespace }).then(Boolean, () => false);
    await expect.poll(mayList).toBe(false);
    await ns.delete(kinds.Secret, SECRET);
    await ns.reaches(V1, 'Failed', 'InstallComponentFailedNoRetry');
    const configurations = await ns.labelled(VALIDATING);
    await cluster.settle();
    expect(await ns.labelled(VALIDATING)).toEqual(configurations);
    await ns.patch(kinds.Role, 'installer', { rules: [all] });
    await ns.reaches(V1, 'Succeeded');
  });

  test("an older OLM's unlabelled binding is adopted", async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app', '1.0.0', { webhookdefinitions: [validator()] }));
    await cluster.stop();
    const { data } = await ns.get(kinds.Secret, SECRET);
    const unlabelled = { metadata: { labels: { 'olm.managed': null } } };
    await ns.patch(kinds.Secret, SECRET, unlabelled);
    await ns.patch(kinds.Service, 'app-service', unlabelled);
    await ns.patch(kinds.Deployment, 'app', unlabelled);
    const binding = await unlabelBinding(ns);
    await cluster.start();

    await expect
      .poll(() => ns.labelled(kinds.ClusterRoleBinding))
      .toMatchObject([{ metadata: { uid: binding.metadata.uid } }]);
    await ns.reaches(V1, 'Succeeded');
    expect((await ns.get(kinds.Secret, SECRET)).data).toEqual(data);
    expect((await ns.get(kinds.Deployment, 'app')).metadata.generation).toBe(1);
    await ns.delete(CSV, V1);
    await expect.poll(() => ns.labelled(kinds.ClusterRoleBinding)).toEqual([]);
  });
});

describe('a webhook server may delegate authentication', () => {
  const server = (name) =>
    csv(name, '1.0.0', { webhookdefinitions: [{ ...validator(), deploymentName: name }] });
  const rolesIn = async (ns) =>
    (await ns.labelled(kinds.ClusterRoleBinding)).map(({ roleRef }) => roleRef.name);

  test('in each namespace that installs it', async () => {
    const both = await Promise.all([tenant(cluster), tenant(cluster)]);
    await Promise.all(both.map((ns) => ns.install(server('twice'))));
    for (const ns of both) expect(await rolesIn(ns)).toContain('system:auth-delegator');
  });

  test.for([
    { who: 'may', rights: ['*'], roles: ['system:auth-delegator'] },
    { who: 'may not', rights: ['validatingwebhookconfigurations'], roles: [] },
  ])('or not, as a scoped account $who grant that', async ({ rights, roles }) => {
    const ns = await tenant(cluster, { group: { serviceAccountName: 'installer' } });
    const rules = (resources) => [{ apiGroups: ['*'], resources, verbs: ['*'] }];
    const metadata = { name: `installer-${ns.namespace}` };
    await cluster.client.create({ ...typeMeta(kinds.ClusterRole), metadata, rules: rules(rights) });
    await cluster.client.create({
      ...typeMeta(kinds.ClusterRoleBinding),
      metadata,
      roleRef: { apiGroup: kinds.Role.group, kind: 'ClusterRole', name: metadata.name },
      subjects: [{ kind: 'ServiceAccount', name: 'installer', namespace: ns.namespace }],
    });
    await ns.account('installer', rules(['*']));
    await ns.install(server(ns.namespace));
    expect(await rolesIn(ns)).toEqual(roles);
    if (roles.length > 0) {
      await unlabelBinding(ns);
      await cluster.restart();
      await expect.poll(() => rolesIn(ns)).toEqual(roles);
    }
    expect(await writesAfterRestart(cluster)).toEqual([]);
  });
});

describe('conversion', () => {
  test('no read fails during an upgrade, which keeps the certificate', async () => {
    const { ns, v1, v2, pod, secret, version, conversion, whileReading } = await converter(cluster);
    await whileReading(async () => {
      await ns.install(version('2.0.0', { port: pod.port, replaces: v1 }));
      await ns.gone(CSV, v1);
      await cluster.settle();
    });
    expect(await ns.get(kinds.Secret, SECRET)).toMatchObject({
      metadata: { uid: secret.metadata.uid, ownerReferences: [{ name: v2 }] },
      data: secret.data,
    });
    expect(await ns.labelled(VALIDATING)).toHaveLength(1);

    await ns.delete(CSV, v2);
    await expect.poll(conversion).toEqual({ strategy: 'None' });
  });

  test('moves to a renamed Deployment only once that can answer', async () => {
    const { ns, v1, v2, version, conversion, whileReading } = await converter(cluster);
    const pod = await operatorPod(ns, 'next');
    const service = async () => (await conversion()).webhook.clientConfig.service.name;
    await whileReading(async () => {
      const annotations = { [NEVER_READY]: 'true' };
      await ns.create(
        version('2.0.0', { name: 'next', port: pod.port, replaces: v1, annotations }),
      );
      await ns.reaches(v2, 'Installing');
      expect(await service()).toBe('app-service');

      await pod.mount();
      await ns.patch(CSV, v2, { metadata: { annotations: { [NEVER_READY]: null } } });
      await ns.gone(CSV, v1);
    });
    expect(await service()).toBe('next-service');
  });

  test('both certificates are trusted until a rotation has rolled out', async () => {
    const { ns, v1, pod, installed, secret, read, conversion } = await converter(cluster);
    const trusted = async () => (await conversion()).webhook.clientConfig.caBundle;
    // No new pod comes up, so the rollout waits where both old and new could be serving.
    await ns.patch(CSV, v1, { metadata: { annotations: { [NEVER_READY]: 'true' } } });
    await ns.reaches(v1, 'Installing');
    const dnsNames = serviceDnsNames({ name: 'app-service', namespace: ns.namespace });
    const expiring = await issueServingCertificate(dnsNames, { lifetimeMs: 3_600_000 });
    const { data } = certificateSecret(installed, SECRET, expiring);
    const writes = cluster.writes.length;
    await ns.patch(kinds.Secret, SECRET, { data });

    const renewed = await ns.until(
      kinds.Secret,
      SECRET,
      (live) => live.data.olmCAKey !== data.olmCAKey,
    );
    await cluster.settle();
    const order = cluster.writes.slice(writes).filter((each) => /secrets|definitions/.test(each));
    expect(order).toEqual([
      expect.stringContaining('definitions'),
      expect.stringContaining('secrets'),
    ]);
    for (const serving of [secret, renewed]) {
      await pod.mount(serving);
      await expect(read()).resolves.toBeDefined();
    }

    await ns.patch(CSV, v1, { metadata: { annotations: { [NEVER_READY]: null } } });
    await expect.poll(trusted).toBe(renewed.data.olmCAKey);
    await ns.reaches(v1, 'Succeeded');
  });
});

test('a certificate that falls due is rotated', async () => {
  const ns = await tenant(cluster);
  const dnsNames = serviceDnsNames({ name: 'app-service', namespace: ns.namespace });
  const installed = await ns.install(csv('app', '1.0.0', { webhookdefinitions: [validator()] }));
  const lifetimeMs = 30 * 24 * 3_600_000 + 2000;
  const { data } = certificateSecret(
    installed,
    SECRET,
    await issueServingCertificate(dnsNames, { lifetimeMs }),
  );
  await ns.patch(kinds.Secret, SECRET, { data });

  const renewed = await ns.until(
    kinds.Secret,
    SECRET,
    (live) => live.data.olmCAKey !== data.olmCAKey,
  );
  const bundle = async () => (await ns.labelled(VALIDATING))[0].webhooks[0].clientConfig.caBundle;
  await expect.poll(bundle).toBe(renewed.data.olmCAKey);
  const rotated = await ns.reaches(V1, 'Succeeded');
  expect(history(rotated)).toContain('Pending/NeedsCertRotation');
  expect(rotated.status.certsRotateAt >= installed.status.certsRotateAt).toBe(true);
});

test('a certificate is renewed in a namespace that is over its share', async () => {
  const ns = await tenant(cluster);
  const installed = await ns.install(csv('app', '1.0.0', { webhookdefinitions: [validator()] }));
  const before = await ns.get(kinds.Deployment, 'app');
  const flood = heavyObjects('Secret', ns.namespace, 18);
  await createAll(cluster.client, flood);
  await expect.poll(() => cluster.olm.runtime.shares.excessIn(ns.namespace)).toBeDefined();

  const dnsNames = serviceDnsNames({ name: 'app-service', namespace: ns.namespace });
  const expiring = await issueServingCertificate(dnsNames, { lifetimeMs: 3_600_000 });
  const { data } = certificateSecret(csvOwner(installed), SECRET, expiring);
  await ns.patch(kinds.Secret, SECRET, { data });
  const due = await ns.get(CSV, V1);
  const certsRotateAt = due.metadata.creationTimestamp;
  await cluster.client.updateStatus({ ...due, status: { ...due.status, certsRotateAt } });

  await ns.until(CSV, V1, ({ status }) => new Date(status.certsRotateAt) > new Date());
  const renewed = await ns.get(kinds.Secret, SECRET);
  expect(renewed.data.olmCAKey).not.toBe(data.olmCAKey);
  const trusted = async () => (await ns.labelled(VALIDATING))[0].webhooks[0].clientConfig.caBundle;
  expect(atob(await trusted())).toContain(atob(renewed.data.olmCAKey));
  const { template } = (await ns.get(kinds.Deployment, 'app')).spec;
  expect(template.metadata.annotations.olmcahash).toBe(renewed.metadata.annotations.olmcahash);
  expect(template.spec).toEqual(before.spec.template.spec);

  for (const { metadata } of flood) await ns.delete(kinds.Secret, metadata.name);
  await expect.poll(trusted).toBe(renewed.data.olmCAKey);
  await ns.reaches(V1, 'Succeeded');
  expect((await ns.get(kinds.Deployment, 'app')).spec.template).toEqual(template);
});

test('two aggregated APIs with Deployments of one name are served, healed and removed', async () => {
  async function aggregate() {
    const ns = await tenant(cluster);
    const pod = await operatorPod(ns, 'app');
    const api = { name: 'gauges', group: `${ns.namespace}.test`, version: 'v1', kind: 'Gauge' };
    const owned = [{ ...api, deploymentName: 'app', containerPort: pod.port }];
    await ns.create(csv('app', '1.0.0', { apiservicedefinitions: { owned } }));
    await pod.mount();
    await ns.reaches(V1, 'Succeeded');
    return { ns, name: { name: `v1.${api.group}` } };
  }
  const [first, second] = [await aggregate(), await aggregate()];
  const subjectsOf = async ({ ns }) =>
    [
      ...(await ns.labelled(kinds.ClusterRoleBinding)),
      ...(await ns.labelled(kinds.RoleBinding)),
    ].map(({ subjects }) => subjects[0].namespace);
  for (const each of [first, second]) {
    expect(await subjectsOf(each)).toEqual([each.ns.namespace, each.ns.namespace]);
  }

  const gaugeRoles = async () =>
    (await cluster.client.list(kinds.ClusterRole))
      .filter(({ metadata }) => /^gauges.*-v1-view$/.test(metadata.name))
      .map(({ rules }) => `v1.${rules[0].apiGroups}`);
  await expect
    .poll(async () => (await gaugeRoles()).sort())
    .toEqual([first.name.name, second.name.name].sort());

  await cluster.client.delete(kinds.APIService, first.name);
  await cluster.until(kinds.APIService, first.name);
  await expect
    .poll(async () => history(await first.ns.get(CSV, V1)))
    .toContain('Pending/APIServiceResourcesNeedReinstall');

  for (const each of [first, second]) {
    await each.ns.delete(CSV, V1);
    await each.ns.gone(CSV, V1);
    expect(await subjectsOf(each)).toEqual([]);
    expect(await cluster.client.get(kinds.APIService, each.name)).toBeUndefined();
  }
});

test('a restart writes nothing', async () => {
  expect(await writesAfterRestart(cluster)).toEqual([]);
});
