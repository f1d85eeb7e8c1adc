import { kinds, resourceType, typeMeta } from '@olm-ts/api';
import { bundle, tenant } from '@olm-ts/testing/catalogs';
import { crd, csv, READ_CONFIG_MAPS, subscription } from '@olm-ts/testing/objects';
import { useOlmCluster } from '@olm-ts/testing/olm-cluster';
import { describe, expect, test } from 'vitest';

const cluster = useOlmCluster({ uninstallGraceMs: 3000 });
const { ClusterServiceVersion: CSV, Subscription } = kinds;
const PRIORITY = resourceType(
  'scheduling.k8s.io/v1',
  'PriorityClass',
  'Cluster',
  'priorityclasses',
);
const UNINSTALL = { deletionPolicy: 'Uninstall' };

const priority = (name) => ({ ...typeMeta(PRIORITY), metadata: { name }, value: 1 });
const role = (name) => ({ ...typeMeta(kinds.ClusterRole), metadata: { name }, rules: [] });

function release(name, version, manifests = [], options = {}) {
  const owns = [crd(`${name}.test`)];
  const own = csv(name, version, { owns, clusterPermissions: READ_CONFIG_MAPS, ...options });
  return bundle(own, [...owns, ...manifests]);
}

/** Everything but its CRD that has a package's name, anywhere. */
async function remainsOf(name) {
  const types = [PRIORITY, kinds.ClusterRole, kinds.ClusterRoleBinding, kinds.Operator];
  const lists = [...types, CSV, Subscription, kinds.Deployment, kinds.InstallPlan].map((type) =>
    cluster.client.list(type),
  );
  return (await Promise.all(lists))
    .flat()
    .filter(({ metadata, spec }) =>
      new RegExp(`\\b${name}`).test(`${metadata.name} ${spec?.clusterServiceVersionNames}`),
    )
    .map(({ kind, metadata }) => `${kind}/${metadata.name}`);
}

describe.concurrent('an uninstall', () => {
  test('takes what each version shipped, and leaves custom resources', async ({ expect }) => {
    const first = release('whole', '1.0.0', [priority('whole-dropped'), role('whole-kept')]);
    const it = await tenant(cluster, [first]);
    await it.subscribe('whole', UNINSTALL);
    await it.ready('whole');
    const metadata = { name: 'data', namespace: it.namespace };
    await cluster.client.create({ apiVersion: 'whole.test/v1', kind: 'Widget', metadata });
    await it.publish([first, release('whole', '2.0.0', [priority('whole'), role('whole-kept')])]);
    await it.ready('whole', '2.0.0');
    expect(await remainsOf('whole-')).toEqual(['ClusterRole/whole-kept']);

    await it.delete(Subscription, 'whole');
    await expect.poll(() => remainsOf('whole')).toEqual([]);
    expect(await it.names(await cluster.client.discover('whole.test/v1', 'Widget'))).toEqual([
      'data',
    ]);
  });

  test('leaves a shared object to its last owner', async ({ expect }) => {
    const bundles = [release('twice', '1.0.0', [priority('twice'), role('twice')])];
    const [a, b] = [await tenant(cluster, bundles), await tenant(cluster, bundles)];
    for (const it of [a, b]) {
      await it.subscribe('twice', UNINSTALL);
      await it.ready('twice');
    }
    await b.delete(Subscription, 'twice');
    await b.until(Subscription, 'twice', (live) => !live);
    await expect
      .poll(() => remainsOf('twice'))
      .toEqual(
        expect.arrayContaining([
          'PriorityClass/twice',
          'ClusterRole/twice',
          'ClusterRole/widgets.twice.test-v1-view',
        ]),
      );
    await expect.poll(() => remainsOf('twice')).not.toContain(`Operator/twice.${b.namespace}`);
    await a.delete(Subscription, 'twice');
    await expect.poll(() => remainsOf('twice')).toEqual([]);
  });

  test('takes both CSVs of an upgrade that is stuck', async ({ expect }) => {
    const first = release('stuck', '1.0.0', [priority('stuck')]);
    const it = await tenant(cluster, [first]);
    await it.subscribe('stuck', UNINSTALL);
    await it.ready('stuck');
    const next = release('stuck', '2.0.0', [priority('stuck'), priority('stuck-new')]);
    next.csv.spec.install.spec.deployments[0].spec.template.spec.serviceAccountName = 'absent';
    next.csv.spec.install.spec.deployments[0].spec.minReadySeconds = 500;
    await it.publish([first, next]);
    await it.until(CSV, 'stuck.v2.0.0');
    await it.delete(Subscription, 'stuck');
    await expect.poll(() => remainsOf('stuck')).toEqual([]);
  });

  test('does not wait for a plan that cannot go on', async ({ expect }) => {
    const group = { serviceAccountName: 'powerless' };
    const it = await tenant(cluster, [release('denied', '1.0.0')], { group });
    const metadata = { name: 'powerless', namespace: it.namespace };
    await cluster.client.create({ ...typeMeta(kinds.ServiceAccount), metadata });
    await it.subscribe('denied', UNINSTALL);
    await it.plan('denied', '1.0.0', 'Installing');
    await it.delete(Subscription, 'denied');
    await expect.poll(() => remainsOf('denied')).toEqual([]);
  });

  test.for(['sooner', 'later'])(
    'is called off by a new Subscription that comes %s than the old one is deleted',
    async (when, { expect }) => {
      const it = await tenant(cluster, [release(when, '1.0.0')]);
      await it.subscribe(when, UNINSTALL);
      await it.ready(when);
      const { uid } = (await it.get(kinds.Deployment, when)).metadata;
      const renamed = subscription(it.namespace, 'renamed', { ...UNINSTALL, name: when });
      const steps = [() => cluster.client.create(renamed), () => it.delete(Subscription, when)];
      for (const step of when === 'sooner' ? steps : steps.toReversed()) await step();

      await it.until(Subscription, when, (live) => !live);
      await it.ready('renamed', '1.0.0', `${when}.v1.0.0`);
      expect((await it.get(kinds.Deployment, when)).metadata.uid).toBe(uid);
      await it.delete(Subscription, 'renamed');
      await expect.poll(() => remainsOf(when)).toEqual([]);
    },
  );
});

test('a CSV that went without its finalizer while no controller ran is cleared up after', async () => {
  const options = { clusterPermissions: undefined };
  const it = await tenant(cluster, [release('away', '1.0.0', [priority('away')], options)]);
  await it.subscribe('away');
  await it.ready('away');
  await cluster.stop();
  await it.delete(Subscription, 'away');
  await it.patch(CSV, 'away.v1.0.0', { metadata: { finalizers: null } });
  await it.delete(CSV, 'away.v1.0.0');
  await cluster.start();
  await expect.poll(() => remainsOf('away')).toEqual([]);
});
