import { kinds } from '@olm-ts/api';
import { parseYamlDocuments } from '@olm-ts/bundle';
import { bundle, withPod } from '@olm-ts/testing/bundles';
import { directoryOf } from '@olm-ts/testing/catalog-documents';
import { pushCatalog } from '@olm-ts/testing/images';
import { operatorGroup, subscription } from '@olm-ts/testing/objects';
import { useOlmCluster } from '@olm-ts/testing/olm-cluster';
import { startRegistry } from '@olm-ts/testing/registry';
import { keySigner, signImage } from '@olm-ts/testing/signing';
import { afterAll, expect, test } from 'vitest';
import {
  clusterSettings,
  copyToDirectory,
  copyToRegistry,
  planMirror,
  readDirectory,
} from './index.ts';

const [near, far] = await Promise.all([startRegistry(), startRegistry()]);
const cluster = useOlmCluster({
  insecureRegistries: [far.host],
  allowedRegistries: [near.host, far.host],
});
afterAll(() => far.stop());

test('a signed operator installs and upgrades from a mirror that crossed as a directory', async () => {
  const { client } = cluster;
  const namespace = await cluster.namespace();
  const directory = await directoryOf({});
  const publisher = keySigner();
  const signer = { publicKeys: [publisher.pem] };
  const image = await near.add('operator:1', { program: '' });
  const bundles = ['1.0.0', '2.0.0', '3.0.0'].map((version) =>
    withPod(bundle('app', version), { container: { image } }),
  );
  const catalog = await pushCatalog(near, bundles);
  for (const { csv } of bundles)
    await signImage(near, `${near.host}/bundle:${csv.metadata.name}`, publisher);

  const pack = async (packages, installed = []) =>
    copyToDirectory(
      await planMirror({ ...near.options, catalogs: [{ catalog, packages }], installed, signer }),
      directory,
    );
  async function unpack({ digest }, installedCSV) {
    const mirror = `${far.host}/mirror`;
    const copied = await copyToRegistry(
      await readDirectory(directory, { digest }),
      mirror,
      far.options,
    );
    const files = clusterSettings(copied, { mirror, namespace });
    for (const name of ['1-olm-config.yaml', '2-catalog-sources.yaml']) {
      for (const object of parseYamlDocuments(files.get(name), name)) await client.apply(object);
    }
    await client.apply(subscription(namespace, 'app'));
    await cluster.until(
      kinds.Subscription,
      { namespace, name: 'app' },
      (live) => live?.status?.installedCSV === installedCSV,
    );
  }

  await client.apply(operatorGroup(namespace, { targetNamespaces: [namespace] }));
  await unpack(await pack([{ package: 'app', version: '1.0.0' }]), 'app.v1.0.0');
  const upgrades = await pack([], [client]);
  await near.stop();
  await unpack(upgrades, 'app.v3.0.0');
  expect(JSON.stringify(await client.list(kinds.InstallPlan, { namespace }))).toContain(
    publisher.name,
  );
});
