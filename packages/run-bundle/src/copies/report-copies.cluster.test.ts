import { kinds, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { copyOf } from '@olm-ts/copied-csv';
import { installCrds } from '@olm-ts/kube';
import { startSandbox } from '@olm-ts/sandbox';
import { csv } from '@olm-ts/testing/objects';
import { expect, onTestFinished, test } from 'vitest';
import { reportCopies } from './report-copies.ts';

test('reports nothing without OLM, and then the cost of full copies', async () => {
  const sandbox = await startSandbox({ controllerManager: false });
  onTestFinished(() => sandbox.stop());
  const { client } = sandbox;
  expect(await reportCopies(client)).toMatchObject({ operators: [], total: { copies: 0 } });

  await installCrds(client, olmCrds());
  const config = { ...typeMeta(kinds.OLMConfig), spec: {} };
  const protect = { 'olm.protectedCopiedCSVNamespaces': 'kube-public' };
  await client.create({ ...config, metadata: { name: 'cluster', annotations: protect } });
  const original = await client.create(
    csv('widgets', '1.0.0', {
      namespace: 'default',
      annotations: { 'olm.targetNamespaces': '' },
      description: 'x'.repeat(5000),
      icon: [{ base64data: 'A'.repeat(50_000), mediatype: 'image/png' }],
    }),
  );
  const full = (namespace) =>
    client.create({ ...copyOf(original, namespace), spec: original.spec });
  const sizes = [await full('kube-public'), await full('kube-system')].map(
    (copy) => JSON.stringify(copy).length,
  );

  const { operators, total } = await reportCopies(client);
  expect(operators).toMatchObject([{ namespace: 'default', name: 'widgets.v1.0.0', copies: 2 }]);
  expect(total.bytes).toMatchObject({ now: sizes[0] + sizes[1], disabled: sizes[0] });
  expect(total.bytes.Console).toBeLessThan(total.bytes.now - 100_000);
  expect(total.bytes.Minimal).toBeLessThan(total.bytes.Console - 10_000);
});
