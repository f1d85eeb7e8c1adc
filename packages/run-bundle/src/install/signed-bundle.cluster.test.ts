import { kinds, typeMeta } from '@olm-ts/api';
import { bundle, csv, useOlmCluster } from '@olm-ts/testing';
import { imageFilesOf } from '@olm-ts/testing/images';
import { startRegistry } from '@olm-ts/testing/registry';
import { keySigner, signImage } from '@olm-ts/testing/signing';
import { afterAll, expect, test } from 'vitest';
import { runBundle } from '../index.ts';

const registry = await startRegistry();
afterAll(() => registry.stop());
const hosts = [registry.host];
const cluster = useOlmCluster({ insecureRegistries: hosts, allowedRegistries: hosts });

test('the controller verifies a bundle that the command line hands over', async () => {
  const { client } = cluster;
  const signer = keySigner();
  const namespace = await cluster.namespace();
  const list = (type) => client.list(type, { namespace });
  const image = await registry.add('bundle:handed.v1.0.0', imageFilesOf(bundle(csv('handed'))));
  const spec = { imagePolicy: [{ scopes: hosts, publicKeys: [signer.pem] }] };
  await client.apply({ ...typeMeta(kinds.OLMConfig), metadata: { name: 'cluster' }, spec });

  const options = { client, namespace, home: 'olm-ts', pull: registry.options };
  const run = runBundle(image, options).catch((error) => error);
  await expect
    .poll(async () => JSON.stringify(await list(kinds.Subscription)))
    .toMatch(/bundle:handed.v1.0.0@\S* is not signed/);
  expect(await list(kinds.InstallPlan)).toEqual([]);
  await signImage(registry, image, signer);
  await run;
  await runBundle(image, options);
  await cluster.until(kinds.ClusterServiceVersion, { name: 'handed.v1.0.0', namespace });
});
