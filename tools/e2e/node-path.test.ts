import { findCondition, kinds } from '@olm-ts/api';
import { beforeAll, test } from 'vitest';
import { openCluster, pushBundle, pushCatalog, unique } from './harness/index.ts';
import { push, REGISTRY } from './harness/registry.ts';

const cluster = await openCluster();
const { client, programs } = cluster;

beforeAll(() => cluster.installController());

const csvNames = async (namespace: string) =>
  (await client.list(kinds.ClusterServiceVersion, { namespace })).map(
    ({ metadata }) => metadata.name,
  );

test.concurrent(
  'serves and unpacks FROM scratch images in a restricted namespace',
  async ({ expect }) => {
    const name = unique('restricted');
    const namespace = await cluster.newNamespace('restricted');
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await client.patch(kinds.Namespace, { name: namespace }, { metadata: { labels } });
    const image = await pushCatalog(programs, [await pushBundle(programs, { name })], {
      runnable: false,
    });
    const grpcPodConfig = { extractContent: { catalogDir: '/configs' } };
    await cluster.subscribe(
      namespace,
      await cluster.applyCatalog(namespace, name, { image, grpcPodConfig }),
    );
    await expect.poll(() => csvNames(namespace)).toEqual([`${name}.v1.0.0`]);
  },
);

test.concurrent(
  'names a missing bundle, then a broken one, and installs the mended one',
  async ({ expect }) => {
    const name = unique('mended');
    const namespace = await cluster.newNamespace('mended');
    const annotations = { 'operatorframework.io/bundle-unpack-timeout': '45s' };
    await client.patch(
      kinds.OperatorGroup,
      { namespace, name: 'group' },
      { metadata: { annotations } },
    );
    const other = await pushBundle(programs, { name, version: '0.1.0' });
    const image = other.image.replace(/0\.1\.0$/, '1.0.0');
    const listed = { package: name, name: `${name}.v1.0.0`, version: '1.0.0', image };
    const catalog = await cluster.applyCatalog(namespace, name, {
      image: await pushCatalog(programs, [listed]),
    });
    await cluster.subscribe(namespace, catalog);
    const failure = async () => {
      const { status } = (await client.get(kinds.Subscription, { namespace, name }))!;
      return findCondition(status?.conditions, 'BundleUnpackFailed')?.message ?? '';
    };

    await expect.poll(failure).toMatch(/cannot pull image .*-bundle:1\.0\.0/);
    await push(`${name}-bundle:1.0.0`, {
      files: { 'manifests/csv.yaml': 'a: [', 'metadata/annotations.yaml': '' },
    });
    await expect.poll(failure).toContain('manifests/csv.yaml is not valid YAML');
    await pushBundle(programs, { name });
    await cluster.untilInstalled(namespace, name);
    await expect.poll(() => client.list(kinds.Job, { namespace })).toEqual([]);
  },
);

test.concurrent(
  'names a missing catalog image, and follows its tag with a second pod',
  async ({ expect }) => {
    const name = unique('polled');
    const namespace = await cluster.newNamespace('polled');
    const first = await pushBundle(programs, { name });
    const second = await pushBundle(programs, { name, version: '1.1.0' });
    const image = first.image.replace(/-bundle:.*/, '-catalog:latest');
    const moveTagTo = async (...bundles) => {
      const { version } = bundles.at(-1);
      await pushCatalog(programs, bundles);
      await push(`${name}-catalog:latest`, {
        base: `${REGISTRY}/olm-e2e/${name}-catalog:${version}`,
        files: {},
      });
    };
    const updateStrategy = { registryPoll: { interval: '10s' } };
    const catalog = await cluster.applyCatalog(namespace, name, { image, updateStrategy });
    const message = async () =>
      (await client.get(kinds.CatalogSource, catalog.metadata))!.status?.message ?? '';
    await expect.poll(message).toContain(`cannot pull image ${image}`);

    await moveTagTo(first);
    await cluster.subscribe(namespace, catalog);
    await cluster.untilInstalled(namespace, name);
    await moveTagTo(first, second);
    await cluster.untilInstalled(namespace, name, '1.1.0');
  },
);
