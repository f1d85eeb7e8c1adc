import { installCrds } from '@olm-ts/kube';
import { startSandbox } from '@olm-ts/sandbox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FORMATTED, generatedUpgrades } from '../testing/generated-schemas.ts';
import { ServerVerdicts } from '../testing/server-verdicts.ts';
import { keepDroppedFields } from './kept-fields.ts';

// A longer run: OLM_SCHEMAS=1000 OLM_SCHEMA_SEED=2
const count = Number(process.env.OLM_SCHEMAS) || 15;
const seed = Number(process.env.OLM_SCHEMA_SEED) || 1;

let sandbox;
beforeAll(async () => {
  sandbox = await startSandbox({ controllerManager: false, simulateWorkloads: false });
});
afterAll(() => sandbox?.stop());

test('formats are judged as the API server judges them', async () => {
  const verdicts = new ServerVerdicts(sandbox.client);
  const formats = Object.entries(FORMATTED);
  const properties = formats.map(([format]) => [format, { type: 'string', format }]);
  await verdicts.compare(
    { type: 'object', properties: Object.fromEntries(properties) },
    formats.flatMap(([format, texts]) => texts.map((text) => ({ [format]: text }))),
  );
  expect(verdicts).toMatchObject({ faults: [], missed: [], counts: { schemas: 1 } });
});

test(
  'generated upgrades: the API server takes each kept schema, and prunes and rejects what we say',
  { timeout: 120_000 + count * 5_000 },
  async ({ annotate }) => {
    const verdicts = new ServerVerdicts(sandbox.client);
    const upgrades = generatedUpgrades(seed, count);
    // Side by side, because the API server holds back the first write to each new kind.
    while (upgrades.length > 0)
      await Promise.all(upgrades.splice(0, 15).map((upgrade) => verdicts.compareUpgrade(upgrade)));
    const { counts, faults, missed } = verdicts;
    await annotate(JSON.stringify({ ...counts, missed: missed.length }));
    expect(faults.slice(0, 3).map((fault) => JSON.stringify(fault))).toEqual([]);
    expect(counts.keptPaths).toBeGreaterThan(count);
    expect(Math.min(counts.accepted, counts.caught)).toBeGreaterThan(count);
    expect(missed.length, missed.join('\n')).toBeLessThan(counts.caught / 20);
  },
);

test('an operator can write an immutable spec back without the field that is kept', async () => {
  const { client } = sandbox;
  const fields = (properties) => ({ type: 'object', properties });
  const immutable = { 'x-kubernetes-validations': [{ rule: 'self == oldSelf' }] };
  const root = (disk) => fields({ spec: { ...fields({ disk: fields(disk) }), ...immutable } });
  const size = { type: 'integer' };
  const { schema } = keepDroppedFields(root({ size, 'old-size': size }), root({ size }));
  await installCrds(client, [
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'volumes.example.test' },
      spec: {
        group: 'example.test',
        scope: 'Cluster',
        names: { plural: 'volumes', kind: 'Volume' },
        versions: [
          { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } },
        ],
      },
    },
  ]);
  const volume = await client.create({
    apiVersion: 'example.test/v1',
    kind: 'Volume',
    metadata: { name: 'v' },
    spec: { disk: { size: 1, 'old-size': 1 } },
  });
  const withDisk = (object, disk) => client.update({ ...object, spec: { disk } });
  await expect(withDisk(volume, { size: 2, 'old-size': 1 })).rejects.toThrow(/failed rule/);
  const rewritten = await withDisk(volume, { size: 1 });
  await expect(withDisk(rewritten, { size: 2 })).rejects.toThrow(/failed rule/);
});
