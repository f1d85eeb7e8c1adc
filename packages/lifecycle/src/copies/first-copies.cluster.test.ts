import { kinds } from '@olm-ts/api';
import { operatorGroup, useOlmCluster } from '@olm-ts/testing';
import { refuse } from '@olm-ts/testing/fault-rig';
import { startFaultyProxy } from '@olm-ts/testing/faulty-proxy';
import { expect, onTestFinished, test } from 'vitest';
import { CSV, installOperator, object } from '../operator-group/testing/operators.ts';
import { startOlm } from '../start-olm.ts';

const cluster = useOlmCluster({}, { controllerManager: false });

test('after a restart, a new namespace gets no copy of a CSV that is being deleted', async () => {
  const { client } = cluster;
  await client.apply(object(kinds.OLMConfig, 'cluster', undefined, { spec: {} }));
  const home = await cluster.namespace('ops');
  await client.create(operatorGroup(home, {}));
  const staying = await installOperator(cluster, home, 'staying');
  const going = await installOperator(cluster, home, 'going');
  await cluster.until(kinds.OLMConfig, { name: 'cluster' }, (live) => live.status?.copiedCSVDetail);
  await cluster.stop();
  await client.patch(CSV, going.metadata, { metadata: { finalizers: ['example.com/held'] } });
  await client.delete(CSV, going.metadata);
  const tenant = await cluster.namespace('tenant');

  // With the copies unread, nothing takes a wrong one away again.
  const proxy = await startFaultyProxy(cluster.sandbox.kubeconfig);
  proxy.fault = ({ url }, response) =>
    url.includes('labelSelector=olm.copiedFrom') && refuse(response, 503, 'ServiceUnavailable');
  const olm = await startOlm({ client: proxy.client });
  onTestFinished(() => olm.stop());
  const namesIn = async (namespace) =>
    (await client.list(CSV, { namespace })).map(({ metadata }) => metadata.name);
  await expect.poll(() => namesIn(tenant)).toContain(staying.metadata.name);
  // Namespaces are served one at a time, so the first is complete once a later one has a copy.
  const later = await cluster.namespace('tenant');
  await expect.poll(() => namesIn(later)).toContain(staying.metadata.name);
  expect(await namesIn(tenant)).toEqual([staying.metadata.name]);
});
