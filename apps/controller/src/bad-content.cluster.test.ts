import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { findCondition, kinds, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { startSandbox } from '@olm-ts/sandbox';
import { bundle } from '@olm-ts/testing/catalogs';
import {
  CATALOG_LABELS,
  catalogFilesOf,
  catalogSource,
  imageFilesOf,
} from '@olm-ts/testing/images';
import { csv, operatorGroup, subscription } from '@olm-ts/testing/objects';
import { startRegistry } from '@olm-ts/testing/registry';
import { tarOf } from '@olm-ts/testing/tars';
import { afterAll, beforeAll, describe, test } from 'vitest';

const BUILT_CONTROLLER = fileURLToPath(new URL('../dist/main.js', import.meta.url));
const HEAP_CAP = '--max-old-space-size=256';
const MIB = 2 ** 20;
let sandbox, registry, controller;
let namespaces = 0;

beforeAll(async () => {
  sandbox = await startSandbox({ crds: olmCrds(), controllerManager: false });
  registry = await startRegistry();
  const flags = [
    ...['--kubeconfig', sandbox.kubeconfig, '--namespace', 'default', '--port', '0'],
    ...['--pull', 'direct', '--insecure-registry', registry.host],
  ];
  controller = spawn(process.execPath, [HEAP_CAP, BUILT_CONTROLLER, ...flags], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
});
afterAll(async () => {
  controller?.kill('SIGKILL');
  await Promise.all([sandbox?.stop(), registry?.stop()]);
});

/** Subscribes in a new namespace. Returns a function that gives the Ready condition as text. */
async function subscribe({ files = {}, catalog = {}, properties = [] }) {
  const { client } = sandbox;
  const namespace = `content-${++namespaces}`;
  const app = bundle(csv('app'), [], properties);
  const layer = await tarOf({ ...imageFilesOf(app), ...files });
  const listed = { ...app, image: registry.addLayers(gzipSync(layer, { level: 1 })) };
  const image = await registry.add(
    `${namespace}:latest`,
    { ...catalogFilesOf([listed]), ...catalog },
    CATALOG_LABELS,
  );
  await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: namespace } });
  await client.apply(operatorGroup(namespace));
  await client.apply(catalogSource(namespace, { image }));
  await client.apply(subscription(namespace, 'app'));
  return async () => {
    const { status } = await client.get(kinds.Subscription, { name: 'app', namespace });
    const ready = findCondition(status?.conditions, 'Ready');
    return `${ready?.status} ${ready?.message}`;
  };
}

const manifest = (content) => ({ files: { 'manifests/bad.yaml': content } });
const aliases = Array.from({ length: 40 }, (_, i) => `k${i + 1}: &k${i + 1} [*k${i}, *k${i}]`);
const longChannel = (name) =>
  JSON.stringify({
    schema: 'olm.channel',
    package: 'app',
    name,
    entries: Array(130_000).fill({ name }),
  });
const costlyRule = `${'[1,2,3,4,5,6,7,8,9,10].all(x, '.repeat(12)}true${')'.repeat(12)}`;

// prettier-ignore
const CASES = [
  { name: 'a file that unpacks to 70 MiB', says: /over the limit of 64 MiB/, content: () => manifest(Buffer.alloc(70 * MIB)) },
  { name: 'ten million empty objects', says: /1,000,000 lines and values/, content: () => manifest(`[${'{},'.repeat(10e6)}]`) },
  { name: 'a path that leads outside', says: /leads outside/, content: () => ({ files: { 'manifests/../../a': '' } }) },
  { name: 'a link', says: /is a link/, content: () => manifest({ type: 'symlink', linkname: '0.json' }) },
  { name: 'aliases that multiply', says: /Aliases add|lines and values/, content: () => manifest(['k0: &k0 text', ...aliases].join('\n')) },
  { name: 'deep nesting', says: /200 levels deep/, content: () => manifest('['.repeat(100_000)) },
  { name: 'an escape sequence in a name', says: /^\P{Cc}*leads outside\P{Cc}*$/u, content: () => ({ files: { '../\u001b[2J\u009b': '' } }) },
  { name: 'a huge catalog', says: /64 MiB of memory for the catalogs of namespace/, content: () => ({ catalog: { 'configs/more.json': [...'abcd'].map(longChannel).join('\n') } }) },
  { name: 'costly CEL', says: /costs more than 100000 steps/, content: () => ({ properties: [{ type: 'olm.constraint', value: { cel: { rule: costlyRule } } }] }) },
];

describe.concurrent(`with ${HEAP_CAP}`, () => {
  test.for(CASES)(
    'refuses $name, and installs elsewhere',
    async ({ content, says }, { expect }) => {
      const [bad, good] = [await subscribe(content()), await subscribe({})];
      await expect.poll(bad, { interval: 500 }).toMatch(says);
      await expect.poll(good, { interval: 500 }).toMatch(/^True/);
      expect([controller.exitCode, controller.signalCode]).toEqual([null, null]);
    },
  );
});
