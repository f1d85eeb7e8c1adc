import { kinds } from '@olm-ts/api';
import { bundle, crd, csv, tenant, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, test } from 'vitest';
import { rollback } from './index.ts';

const cluster = useOlmCluster();

/** Upgrades to a version whose Widgets may be larger, and stores one Widget. */
async function upgraded(group, fields) {
  const release = (version, properties) => {
    const schema = { type: 'object', properties: { colour: { type: 'string' }, ...properties } };
    const widgets = crd(group, { schema });
    return bundle(csv('app', version, { owns: [widgets] }), [widgets]);
  };
  const releases = [
    release('1.0.0', { size: { type: 'integer', maximum: 2 } }),
    release('1.1.0', { size: { type: 'integer' } }),
  ];
  const it = await tenant(cluster, releases);
  await it.subscribe('app', { startingCSV: 'app.v1.0.0' });
  await it.ready('app', '1.1.0');
  const { client } = cluster;
  const { namespace } = it;
  const metadata = { name: 'kept', namespace };
  await client.apply({ apiVersion: `${group}/v1`, kind: 'Widget', metadata, ...fields });
  return { it, run: (to = undefined) => rollback('app', { client, namespace, to }) };
}

describe.concurrent('rollback', () => {
  test('returns to the version before, pins it, and can be repeated', async () => {
    const { it, run } = await upgraded('undone.test', { colour: 'red' });
    expect(await run()).toMatchObject({ from: 'app.v1.1.0', to: 'app.v1.0.0', version: '1.0.0' });
    expect((await it.ready('app')).spec.version).toBe('1.0.0');
    expect(await run()).toMatchObject({ from: 'app.v1.0.0', to: 'app.v1.0.0' });
  });

  test.for([
    ['a stored object would not fit', 'lossy.test', undefined, /refused[^]*size/],
    ['the channel lacks the version', 'absent.test', '0.9.0', /0\.9\.0/],
  ])('leaves all as it was if %s', async ([, group, to, message], { expect }) => {
    const { it, run } = await upgraded(group, { size: 3 });
    await expect(run(to)).rejects.toThrow(message);
    expect((await it.ready('app', '1.1.0')).spec.version).toBeUndefined();
    const current = async () => (await it.get(kinds.Subscription, 'app')).status.currentCSV;
    await expect.poll(current).toBe('app.v1.1.0');
  });
});
