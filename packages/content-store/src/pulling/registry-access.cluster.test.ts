import { kinds, typeMeta } from '@olm-ts/api';
import { parseReference } from '@olm-ts/oci';
import { startSandbox } from '@olm-ts/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { pullOptionsFor } from './registry-access.ts';

test('keeps eight pull Secrets', async ({ signal }) => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const { client } = sandbox;
  const source = {
    namespace: 'default',
    pullSecrets: Array.from({ length: 20 }, (_, n) => `login-${n}`),
  };
  for (const name of source.pullSecrets) {
    const auths = { 'example.test': { username: name, password: 'made-up' } };
    await client.create({
      ...typeMeta(kinds.Secret),
      metadata: { name, namespace: source.namespace },
      type: 'kubernetes.io/dockerconfigjson',
      stringData: { '.dockerconfigjson': JSON.stringify({ auths }) },
    });
  }
  const { credentials } = pullOptionsFor({ client, settings: {} }, source, signal);
  expect(await credentials(parseReference('example.test/a:1'))).toHaveLength(8);
});
