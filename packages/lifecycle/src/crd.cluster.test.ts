import { kinds, resourceType } from '@olm-ts/api';
import { crdStateOf } from '@olm-ts/installer/crd';
import { bundle, crd, csv, tenant, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, test } from 'vitest';
import { operatorPod } from '@olm-ts/testing/operator-pod';
import { writesAfterRestart } from './csv/testing/tenant.ts';

const cluster = useOlmCluster();
const { ClusterServiceVersion: CSV, CustomResourceDefinition: CRD } = kinds;
const SIZE_IN = { v1: 'size', v2: 'capacity', v3: 'volume' };

/** An operator of its own for each test. A release lists its versions' fields, the stored one last. */
function operator(name) {
  const group = `${name}.test`;
  const typeIn = (version) => resourceType(`${group}/${version}`, 'Widget', 'Namespaced');
  const live = () => cluster.client.get(CRD, { name: `widgets.${group}` });

  function release(number, fields, port = undefined) {
    const widgets = crd(group, { versions: Object.keys(fields) });
    for (const version of widgets.spec.versions) {
      const entries = fields[version.name].map((field) => [field, { type: 'integer' }]);
      const spec = { type: 'object', properties: Object.fromEntries(entries) };
      version.schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
    }
    const converter = port && {
      installModes: [{ type: 'AllNamespaces', supported: true }],
      webhookdefinitions: [
        {
          type: 'ConversionWebhook',
          generateName: 'convert.example.test',
          deploymentName: name,
          containerPort: port,
          webhookPath: '/convert',
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
          conversionCRDs: [widgets.metadata.name],
        },
      ],
    };
    return bundle(csv(name, number, { owns: [widgets], ...converter }), [widgets]);
  }

  const widget = (namespace, id = 'one') => ({
    create: (version, spec) =>
      cluster.client.create({
        apiVersion: `${group}/${version}`,
        kind: 'Widget',
        metadata: { name: id, namespace },
        spec,
      }),
    patch: (version, patch) =>
      cluster.client.patch(typeIn(version), { name: id, namespace }, patch),
    spec: async (version) =>
      (await cluster.client.get(typeIn(version), { name: id, namespace }))?.spec,
  });
  const shape = async () => {
    const { spec, status } = await live();
    const served = spec.versions.filter((each) => each.served).map((each) => each.name);
    return { served, stored: status.storedVersions, conversion: spec.conversion.strategy };
  };
  return { release, live, widget, shape };
}

const touch = () => ({ metadata: { labels: { touched: String(Math.random()).slice(2) } } });

/** A global operator whose converter renames the size, and knows no other field. */
async function converting(name) {
  const it = await tenant(cluster, [], { group: { targetNamespaces: undefined } });
  const create = (object) =>
    cluster.client.create({ ...object, metadata: { ...object.metadata, namespace: it.namespace } });
  const converter = { isDead: false, neverGives: undefined };
  const pod = await operatorPod({ ...it, create }, name, (object, apiVersion) => {
    const [from, to] = [object.apiVersion, apiVersion].map((each) => SIZE_IN[each.split('/')[1]]);
    return converter.isDead || to === converter.neverGives
      ? {}
      : { ...object, spec: { [to]: object.spec[from] } };
  });
  const app = operator(name);
  const releases = [];
  const publish = (number, fields, converts = true) => {
    releases.push(app.release(number, fields, converts ? pod.port : undefined));
    return it.publish(releases);
  };
  return { ...app, it, pod, converter, publish, one: app.widget(it.namespace) };
}

/** Runs `work` while a writer counts up in v1, and checks that no acknowledged value is lost. */
async function whileWriting(widget, work) {
  let isWorking = true;
  let acknowledged;
  const write = async () => {
    for (let size = 100; isWorking; size++) {
      const reply = await widget.patch('v1', { spec: { size } }).catch(() => undefined);
      if (reply) expect(reply.spec.size).toBe((acknowledged = size));
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  };
  await Promise.all([write(), work().finally(() => (isWorking = false))]);
  return acknowledged;
}

describe('without a converter', () => {
  test('a dropped field is kept while an object holds it', async () => {
    const { release, widget, live } = operator('kept');
    const releases = [release('1.0.0', { v1: ['size', 'backup', 'unused'] })];
    const it = await tenant(cluster, releases);
    await it.subscribe('kept');
    await it.ready('kept');
    const one = widget(it.namespace);
    await one.create('v1', { size: 1, backup: 2 });
    const keptAfter = async (number) => {
      releases.push(release(number, { v1: ['size'] }));
      await it.publish(releases);
      await it.ready('kept', number);
      return crdStateOf(await live()).keptFields;
    };

    expect(await keptAfter('2.0.0')).toEqual({ v1: ['spec.backup', 'spec.unused'] });
    expect(await keptAfter('3.0.0')).toEqual({ v1: ['spec.backup'] });
    expect((await one.patch('v1', touch())).spec).toEqual({ size: 1, backup: 2 });
  });

  test('a write through one version loses nothing that another has', async () => {
    const { release, widget } = operator('relabelled');
    const it = await tenant(cluster, [release('1.0.0', { v1: ['size'], v2: ['capacity'] })]);
    await it.subscribe('relabelled');
    await it.ready('relabelled');
    const one = widget(it.namespace);
    await one.create('v2', { capacity: 1 });
    await one.patch('v1', { spec: { size: 2 } });
    expect(await one.spec('v2')).toEqual({ capacity: 1, size: 2 });
  });

  test('installs in several namespaces upgrade at once, and the last drops the old version', async () => {
    const { release, widget, shape } = operator('many');
    const releases = [release('1.0.0', { v1: ['size'] }), release('2.0.0', { v2: ['size'] })];
    const tenants = await Promise.all([1, 2, 3].map(() => tenant(cluster, releases.slice(0, 1))));
    await Promise.all(tenants.map((it) => it.subscribe('many').then(() => it.ready('many'))));
    const one = widget(tenants[0].namespace);
    await one.create('v1', { size: 7 });

    await Promise.all(
      tenants.map((it) => it.publish(releases).then(() => it.ready('many', '2.0.0'))),
    );
    expect(await shape()).toEqual({ served: ['v2'], stored: ['v2'], conversion: 'None' });
    expect(await one.spec('v2')).toEqual({ size: 7 });

    const late = await tenant(cluster, releases.slice(0, 1));
    await late.subscribe('many');
    await late.condition('many', 'Ready', /also owned by .*many.v2.0.0, and no longer serves v1/);
  });
});

describe('with a converter', () => {
  test('storage moves forth and back under a stream of writes', async () => {
    const { it, pod, publish, one, shape } = await converting('moving');
    await publish('1.0.0', { v1: ['size'] }, false);
    await it.subscribe('moving');
    await it.ready('moving');
    await one.create('v1', { size: 7 });

    const size = await whileWriting(one, async () => {
      await publish('2.0.0', { v1: ['size'], v2: ['capacity'] });
      // The pod has no certificate yet, so the converter does not answer.
      await it.until(CSV, 'moving.v2.0.0', (live) => /does not answer/.test(live?.status?.message));
      expect((await shape()).stored).toEqual(['v1']);
      await pod.mount();
      await it.ready('moving', '2.0.0');
      expect((await shape()).stored).toEqual(['v2']);
      await publish('3.0.0', { v2: ['capacity'], v3: ['volume'] });
      await it.ready('moving', '3.0.0');
    });
    expect(await shape()).toEqual({ served: ['v2', 'v3'], stored: ['v3'], conversion: 'Webhook' });
    expect(await one.spec('v3')).toEqual({ volume: size });

    await publish('4.0.0', { v2: ['capacity'] }, false);
    await it.ready('moving', '4.0.0');
    expect(await shape()).toEqual({ served: ['v2'], stored: ['v2'], conversion: 'None' });
    expect(await one.spec('v2')).toEqual({ capacity: size });
  });

  test('an upgrade waits while a value would not survive, and the old API works', async () => {
    const { it, pod, publish, one, live, shape } = await converting('lossy');
    await publish('1.0.0', { v1: ['size', 'backup'] }, false);
    await it.subscribe('lossy');
    await it.ready('lossy');
    await one.create('v1', { size: 7, backup: 1 });

    const size = await whileWriting(one, async () => {
      await publish('2.0.0', { v2: ['capacity'] });
      await pod.mount();
      await it.condition('lossy', 'Ready', /would lose spec.backup/);
    });
    await expect.poll(() => one.patch('v1', touch())).toMatchObject({ spec: { size, backup: 1 } });

    // A write that leaves the value there starts no new try, which would close v1 again.
    const { generation } = (await live()).metadata;
    await one.patch('v1', { spec: { size: size + 1 } });
    await cluster.restart();
    await cluster.settle();
    expect((await live()).metadata.generation).toBe(generation);
    await one.patch('v1', { spec: { size } });

    await one.patch('v1', { spec: { backup: null } });
    await it.ready('lossy', '2.0.0');
    expect(await shape()).toMatchObject({ served: ['v2'], stored: ['v2'] });
    expect(await one.spec('v2')).toEqual({ capacity: size });
  });

  // Not concurrent: the pod's `onTestFinished` would close both converters when one row ends.
  test.for([
    { name: 'hidden', neverGives: undefined },
    { name: 'one-way', neverGives: 'size' },
  ])('objects leave a $name version that is not served', async ({ name, neverGives }) => {
    const { it, pod, converter, publish, one, live, shape } = await converting(name);
    await publish('1.0.0', { v1: ['size', 'backup'] }, false);
    await it.subscribe(name);
    await it.ready(name);
    await one.create('v1', { size: 7, backup: 1 });
    await publish('2.0.0', { v1: ['size', 'backup'], v2: ['capacity'] });
    await pod.mount();
    await it.ready(name, '2.0.0');
    // Upstream stops serving a version without moving its objects.
    const { metadata, spec } = await live();
    const path = `/spec/versions/${spec.versions.findIndex((each) => each.name === 'v1')}/served`;
    const unserve = [{ op: 'replace', path, value: false }];
    await cluster.client.patch(CRD, metadata, unserve, { strategy: 'json' });
    converter.neverGives = neverGives;
    // Such a converter cannot be asked what a stored object would lose.
    if (neverGives) await expect.poll(() => one.patch('v2', touch())).toBeTruthy();

    await publish('3.0.0', { v2: ['capacity'] });
    if (!neverGives) {
      await it.condition(name, 'Ready', /would lose spec.backup.*v1 is not served/);
      expect(await shape()).toMatchObject({ served: ['v2'], stored: ['v1', 'v2'] });
      await one.patch('v2', touch());
    }
    await it.ready(name, '3.0.0');
    expect(await shape()).toMatchObject({ served: ['v2'], stored: ['v2'] });
    expect(await one.spec('v2')).toEqual({ capacity: 7 });
  });

  test('a rollback migrates back, once no value would be lost', async () => {
    const { it, pod, publish, one, shape } = await converting('back');
    await publish('1.0.0', { v1: ['size'] }, false);
    await publish('2.0.0', { v1: ['size'], v2: ['capacity', 'tier'] });
    await it.subscribe('back');
    await pod.mount();
    await it.ready('back', '2.0.0');
    await one.create('v2', { capacity: 7, tier: 1 });

    await it.subscribe('back', { version: '1.0.0' });
    await it.approve('back', '1.0.0');
    await it.condition('back', 'InstallPlanFailed', /would lose spec.tier/);
    expect(await it.names(CSV)).toContain('back.v2.0.0');
    await expect.poll(() => one.patch('v2', touch())).toMatchObject({ spec: { tier: 1 } });

    await one.patch('v2', { spec: { tier: null } });
    await it.ready('back');
    expect(await shape()).toEqual({ served: ['v1'], stored: ['v1'], conversion: 'None' });
    expect(await one.spec('v1')).toEqual({ size: 7 });
  });

  test('a dead converter leaves its objects readable, and its return restores them', async () => {
    const { it, pod, converter, publish, one, widget, shape } = await converting('leaving');
    await publish('1.0.0', { v1: ['size', 'backup'] }, false);
    await it.subscribe('leaving');
    await it.ready('leaving');
    await one.create('v1', { size: 7, backup: 1 });
    await publish('2.0.0', { v1: ['size', 'backup'], v2: ['capacity'] });
    await pod.mount();
    await it.ready('leaving', '2.0.0');
    expect((await shape()).stored).toEqual(['v1', 'v2']);

    converter.isDead = true;
    await it.subscribe('leaving', { installPlanApproval: 'Manual' });
    await cluster.settle();
    await it.delete(CSV, 'leaving.v2.0.0');
    await it.until(CSV, 'leaving.v2.0.0', (live) => !live);
    expect(await shape()).toMatchObject({ served: ['v2'], conversion: 'None' });
    await expect.poll(() => one.spec('v2')).toEqual({ size: 7, backup: 1 });
    await expect(one.patch('v2', touch())).rejects.toThrow(/read-only/);
    await expect(widget(it.namespace, 'two').create('v2', {})).rejects.toThrow(/read-only/);

    await it.approve('leaving', '2.0.0');
    await it.ready('leaving', '2.0.0');
    await expect.poll(() => one.spec('v1')).toEqual({ size: 7, backup: 1 });
    expect(await writesAfterRestart(cluster)).toEqual([]);
  });
});
