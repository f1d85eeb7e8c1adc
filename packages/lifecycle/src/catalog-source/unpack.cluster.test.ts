import { findCondition, kinds, timestamp, typeMeta } from '@olm-ts/api';
import { chunkChecksum } from '@olm-ts/bundle/chunks';
import { catalogFromBytes } from '@olm-ts/catalog';
import { serveCatalog } from '@olm-ts/catalog/server';
import { bundleChunks } from '@olm-ts/content-store/chunks';
import { bundle, csv, operatorGroup, subscription, useOlmCluster } from '@olm-ts/testing';
import { catalogFilesOf, catalogSource } from '@olm-ts/testing/images';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rewriteJobs } from '../testing/rewrite-jobs.ts';

// There is no kubelet and no Job controller here: each test plays their part.
const cluster = useOlmCluster(
  { pull: 'node', helperImage: 'example.test/olm:1', ownPod: 'controller' },
  { controllerManager: false, simulateWorkloads: false, admissionWebhooks: true },
);
const IMAGE = 'example.test/bundle:1';

/** A catalog that lists one bundle by its image, and a namespace that subscribes to it. */
async function setUp(name, home = 'olm') {
  const { client } = cluster;
  const content = { ...bundle(csv(name)), image: IMAGE };
  const catalog = await catalogFromBytes(
    Buffer.from(catalogFilesOf([content])['configs/catalog.json']),
  );
  const server = await serveCatalog(catalog, { host: '127.0.0.1', port: 0 });
  const source = await client.create(
    catalogSource(home, { address: `127.0.0.1:${server.port}` }, { name }),
  );
  onTestFinished(async () => {
    await client.delete(kinds.CatalogSource, source.metadata);
    await server.close();
    await catalog.close();
  });
  const ours = async (type) =>
    (await client.list(type, { namespace: home })).filter(({ metadata }) =>
      metadata.name.startsWith(`unpack-${name}-`),
    );

  return {
    ours,
    async subscribe() {
      const namespace = home === 'olm' ? await cluster.namespace() : home;
      await client.create(operatorGroup(namespace));
      await client.create(subscription(namespace, name, { source: name, sourceNamespace: home }));
      return {
        installed: () =>
          cluster.until(kinds.ClusterServiceVersion, { name: `${name}.v1.0.0`, namespace }),
        failure: async () =>
          findCondition(
            (await client.get(kinds.Subscription, { name, namespace })).status?.conditions,
            'BundleUnpackFailed',
          )?.message,
      };
    },
    async nextJob(before = undefined) {
      const find = async () =>
        (await ours(kinds.Job)).find(({ metadata }) => metadata.uid !== before?.metadata.uid);
      await expect.poll(find).toBeDefined();
      return find();
    },
    /** Writes the chunks as the Job's container would, with the Job's account. */
    async run(job, written = content) {
      const { serviceAccountName, containers } = job.spec.template.spec;
      const account = client.impersonate(`system:serviceaccount:${home}:${serviceAccountName}`);
      const chunks = await bundleChunks(written, JSON.parse(containers[0].args.at(-1)));
      for (const chunk of chunks) await vi.waitFor(() => account.apply(chunk), { timeout: 30_000 });
      return chunkChecksum(chunks[0]);
    },
  };
}

const jobsCreated = () => cluster.writes.filter((write) => /^POST .*\/jobs$/.test(write)).length;

function finish(job, conditions) {
  const now = timestamp(new Date());
  const isComplete = conditions.some(({ type }) => type === 'Complete');
  const status = {
    startTime: now,
    ...(isComplete && { completionTime: now }),
    conditions: conditions.map((each) => ({ ...each, status: 'True' })),
  };
  return cluster.client.patch(kinds.Job, job.metadata, { status }, { subresource: 'status' });
}

test('runs one Job that admission rewrote, across a restart, and removes it', async () => {
  await rewriteJobs(cluster.client);
  const { subscribe, nextJob, run, ours } = await setUp('rewritten');
  const before = jobsCreated();
  const [first, second] = [await subscribe(), await subscribe()];
  const job = await nextJob();
  expect(job.spec.template.spec.containers.map(({ name }) => name)).toEqual([
    'extract',
    'injected',
  ]);
  await cluster.restart();
  await expect
    .poll(() => cluster.olm.catalogs.list('olm').every(({ catalog }) => catalog))
    .toBe(true);
  await cluster.settle();

  await run(job);
  await Promise.all([first.installed(), second.installed()]);
  expect(jobsCreated() - before).toBe(1);
  await expect.poll(() => ours(kinds.ServiceAccount)).toEqual([]);
  expect([await ours(kinds.Job), await ours(kinds.Role), await ours(kinds.RoleBinding)]).toEqual([
    [],
    [],
    [],
  ]);
});

test('installs although a finished, unlabelled Job has the name and its output is gone', async () => {
  const { subscribe, nextJob, run, ours } = await setUp('leftover');
  const first = await subscribe();
  const job = await nextJob();
  await run(job);
  await first.installed();
  await expect.poll(() => ours(kinds.ServiceAccount)).toEqual([]);
  await expect
    .poll(() => cluster.client.list(kinds.ConfigMap, { labelSelector: 'olm.chunk.set' }))
    .toEqual([]);

  const { name, namespace } = job.metadata;
  const template = {
    spec: { restartPolicy: 'Never', containers: [{ name: 'old', image: IMAGE }] },
  };
  const old = await cluster.client.create({
    ...typeMeta(kinds.Job),
    metadata: { name, namespace },
    spec: { template },
  });
  // Kubernetes 1.30 refuses this condition here, and later releases demand it.
  const { minor } = await cluster.client.serverVersion();
  const met = parseInt(minor) > 30 ? [{ type: 'SuccessCriteriaMet' }] : [];
  await finish(old, [...met, { type: 'Complete' }]);
  const second = await subscribe();
  await run(await nextJob(old));
  await second.installed();
});

test("reports a Job's real cause, and tries again with a new one", async () => {
  const { subscribe, nextJob, run } = await setUp('failing');
  const tenant = await subscribe();
  const job = await nextJob();
  const { metadata, spec } = job.spec.template;
  const pod = await cluster.client.create({
    ...typeMeta(kinds.Pod),
    metadata: { ...metadata, name: 'failing', namespace: 'olm' },
    spec,
  });
  const waiting = { reason: 'ErrImagePull', message: '429 Too Many Requests' };
  const initContainerStatuses = [
    { name: 'pull', image: IMAGE, imageID: '', ready: false, restartCount: 0, state: { waiting } },
  ];
  await cluster.client.updateStatus({ ...pod, status: { ...pod.status, initContainerStatuses } });
  await expect.poll(tenant.failure).toMatch(/example.test\/bundle:1.*429 Too Many Requests/);

  await cluster.client.delete(kinds.Pod, pod.metadata);
  const deadline = { reason: 'DeadlineExceeded', message: 'too slow' };
  await finish(job, [
    { type: 'FailureTarget', ...deadline },
    { type: 'Failed', ...deadline },
  ]);
  const retry = await nextJob(job);
  await expect.poll(tenant.failure).toMatch(/DeadlineExceeded.*429 Too Many Requests/);
  await run(retry);
  await tenant.installed();
});

test("a Job's account can write its own chunks and nothing else", async () => {
  const { subscribe, nextJob, run } = await setUp('confined');
  const tenant = await subscribe();
  const job = await nextJob();
  const account = cluster.client.impersonate(`system:serviceaccount:olm:${job.metadata.name}`);
  const other = { ...typeMeta(kinds.ConfigMap), metadata: { name: 'other', namespace: 'olm' } };
  for (const attempt of [
    () => account.apply(other),
    () => account.create(other),
    () => account.list(kinds.ConfigMap, { namespace: 'olm' }),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ status: 403 });
  }
  await run(job);
  await tenant.installed();
});

/** Has a pod of the Job end with this checksum, as its node would report it. */
async function report(job, message, edit = (spec) => spec) {
  const { metadata, spec } = structuredClone(job.spec.template);
  const { namespace, uid } = job.metadata;
  const pod = await cluster.client.create({
    ...typeMeta(kinds.Pod),
    metadata: { ...metadata, name: `pod-${uid}`, namespace },
    spec: edit(spec),
  });
  const state = { terminated: { exitCode: 0, message } };
  const containerStatuses = [
    { name: 'extract', image: 'a', imageID: '', ready: false, restartCount: 0, state },
  ];
  await cluster.client.updateStatus({ ...pod, status: { ...pod.status, containerStatuses } });
}

test("in a tenant's namespace, only chunks that the Job's own pod vouches for are installed", async () => {
  const { subscribe, nextJob, run } = await setUp('proven', await cluster.namespace());
  const forged = bundle(csv('proven', '1.0.0', { description: 'forged' }));
  const tenant = await subscribe();

  const first = await nextJob();
  await run(first, forged);
  await report(first, 'the checksum of the real bundle');

  const second = await nextJob(first);
  await report(second, await run(second, forged), (spec) => {
    spec.initContainers[1].image = 'example.test/forged:1';
    return spec;
  });
  await expect.poll(tenant.failure).toMatch(/did not run what OLM asked for/);

  const third = await nextJob(second);
  await report(third, await run(third));
  expect((await tenant.installed()).spec.description).toBeUndefined();
});

test("in a tenant's namespace, a pod that admission rewrote still vouches for its chunks", async () => {
  await rewriteJobs(cluster.client);
  const { subscribe, nextJob, run } = await setUp('amended', await cluster.namespace());
  const tenant = await subscribe();
  const job = await nextJob();
  await report(job, await run(job));
  await tenant.installed();
});

test("a Job gets the pull secrets of the controller's pod", async () => {
  const pod = await cluster.client.create({
    ...typeMeta(kinds.Pod),
    metadata: { name: 'controller', namespace: 'olm' },
    spec: {
      serviceAccountName: 'olm',
      imagePullSecrets: [{ name: 'login' }, { name: 'olm-dockercfg-issued' }],
      containers: [{ name: 'olm', image: 'example.test/olm:1' }],
    },
  });
  onTestFinished(() => cluster.client.delete(kinds.Pod, pod.metadata));
  const it = await setUp('private');
  await it.subscribe();
  expect((await it.nextJob()).spec.template.spec.imagePullSecrets).toEqual([{ name: 'login' }]);
});
