// Times whichever OLM runs on a throwaway cluster with real pods, through the Kubernetes API alone.
// KUBECONFIG and E2E_REGISTRY name the cluster and a registry, as for the end-to-end suite.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  findCondition,
  kinds,
  LABELS,
  resourceType,
  typeMeta,
  type ResourceType,
} from '@olm-ts/api';
import { readBundle } from '@olm-ts/bundle';
import { connect, waitFor } from '@olm-ts/kube';
import { Command, Option } from 'commander';
import { pushBundle, pushCatalog } from '../e2e/harness/content.ts';
import { CLUSTER_REGISTRY, KUBECONFIG, pushPrograms, REGISTRY } from '../e2e/harness/registry.ts';
import { applyBare, renderBare, untilAvailable } from './bare-apply.ts';
import { numbered } from './inputs.ts';
import { milliseconds, Timings } from './timing.ts';

const SCENARIOS = [
  'bare',
  'catalog',
  'manifests',
  'installs',
  'upgrades',
  'copies',
  'restart',
] as const;
type Scenario = (typeof SCENARIOS)[number];

const flags = new Command('npm run tool -- tools/benchmark/cluster.ts')
  .addOption(
    new Option('--only <scenario...>', 'what to time, besides what it builds on').choices(
      SCENARIOS,
    ),
  )
  .option('--serial <count>', 'operators to install one at a time', Number, 7)
  .option('--burst <count>', 'operators to install at once', Number, 20)
  .option('--namespaces <count...>', 'namespaces with copied CSVs, at each step', ['100'])
  .option('--restarts <count>', 'restarts at each of those steps', Number, 3)
  .option('--olm-namespace <name>', 'the global catalog namespace', 'olm')
  .option('--opm-image <reference>', 'base for generated catalogs, if they run as pods')
  .option('--catalog <image>', 'a real catalog, in place of a generated one')
  .option('--packages <name...>', 'what to install from it, for all namespaces', [])
  .parse()
  .opts<{
    only?: Scenario[];
    serial: number;
    burst: number;
    namespaces: string[];
    restarts: number;
    olmNamespace: string;
    opmImage?: string;
    catalog?: string;
    packages: string[];
  }>();

const PACKAGE_MANIFEST = resourceType(
  'packages.operators.coreos.com/v1',
  'PackageManifest',
  'Namespaced',
);
const client = await connect({ kubeconfig: KUBECONFIG });
const timings = new Timings();
const time = (row: string, work: () => unknown) => timings.time(row, 'ms', work);
const run = `bench-${Date.now().toString(36)}`;
const wants = (...scenarios: Scenario[]) =>
  scenarios.some((each) => (flags.only ?? SCENARIOS).includes(each));
const packages = flags.catalog ? flags.packages : numbered(`${run}-op`, flags.serial + flags.burst);
const namespaceOf = (name: string) => `${run}-${packages.indexOf(name)}`;
const source = { name: run, namespace: flags.olmNamespace };

function apply(
  type: ResourceType,
  metadata: { name: string; namespace?: string },
  spec: object = {},
) {
  return client.apply({ ...typeMeta(type), metadata, spec });
}

async function generateCatalogs(): Promise<string[]> {
  const programs = await pushPrograms();
  const bundles = [];
  const images = [];
  for (const version of wants('upgrades') ? ['1.0.0', '2.0.0'] : ['1.0.0']) {
    for (const name of packages) bundles.push(await pushBundle(programs, { name, version }));
    images.push(await pushCatalog(programs, bundles, { opmImage: flags.opmImage }));
  }
  return images;
}

/** Resolves with the name of the package's CSV, once one other than `before` has Succeeded. */
async function succeeded(name: string, before?: string): Promise<string> {
  const namespace = namespaceOf(name);
  const subscription = await waitFor(
    client,
    kinds.Subscription,
    { name, namespace },
    (live) => (live?.status?.currentCSV ?? before) !== before,
  );
  const csv = { name: subscription?.status?.currentCSV ?? '', namespace };
  await waitFor(
    client,
    kinds.ClusterServiceVersion,
    csv,
    (live) => live?.status?.phase === 'Succeeded',
  );
  return csv.name;
}

const installed = new Map<string, string>();
async function install(name: string): Promise<void> {
  const spec = { name, source: source.name, sourceNamespace: source.namespace };
  await apply(kinds.Subscription, { name, namespace: namespaceOf(name) }, spec);
  installed.set(name, await succeeded(name));
}

async function untilCopied(namespaces: readonly string[]): Promise<void> {
  const labelSelector = `${LABELS.copiedFrom} in (${packages.map(namespaceOf).join()})`;
  for (const namespace of namespaces) {
    const copies = () =>
      client.list(kinds.ClusterServiceVersion, { namespace, labelSelector, metadataOnly: true });
    while ((await copies()).length < packages.length) await sleep(100);
  }
}

async function deleteOlmPods(): Promise<void> {
  const labelSelector = 'app in (olm-operator,catalog-operator)';
  const pods = await client.list(kinds.Pod, { namespace: flags.olmNamespace, labelSelector });
  await Promise.all(pods.map(({ metadata }) => client.delete(kinds.Pod, metadata)));
  for (const { metadata } of pods) await waitFor(client, kinds.Pod, metadata, (live) => !live);
}

/** A Subscription to a package that does not exist waits behind whatever OLM does first. */
async function untilAnswered(namespace: string): Promise<void> {
  const name = { name: 'absent', namespace };
  const spec = { name: 'absent', source: source.name, sourceNamespace: source.namespace };
  await apply(kinds.Subscription, name, spec);
  await waitFor(client, kinds.Subscription, name, (live) =>
    findCondition(live?.status?.conditions, 'ResolutionFailed'),
  );
  await client.delete(kinds.Subscription, name);
}

/** Times the first `--serial` of them one after the other, and then the rest at once. */
async function timeEach<T>(end: string, all: readonly T[], work: (each: T) => Promise<void>) {
  for (const each of all.slice(0, flags.serial)) await time(`One ${end}`, () => work(each));
  const burst = all.slice(flags.serial);
  if (burst.length > 0)
    await time(`${burst.length} at once: ${end}`, () => Promise.all(burst.map(work)));
}

async function timeBareApply(): Promise<void> {
  const programs = await pushPrograms();
  const rendered = [];
  for (const name of numbered(`${run}-bare`, flags.serial + flags.burst)) {
    const { image } = await pushBundle(programs, { name });
    const bundle = await readBundle(image.replace(CLUSTER_REGISTRY, REGISTRY), {
      insecureRegistries: [REGISTRY],
    });
    await apply(kinds.Namespace, { name });
    rendered.push(await renderBare(client, bundle, name));
  }
  await timeEach('bare apply to available', rendered, async (objects) => {
    await applyBare(client, objects);
    await untilAvailable(client, objects);
  });
}

async function timeCatalog(image: string): Promise<void> {
  await time('Catalog created to READY', async () => {
    await apply(kinds.CatalogSource, source, { sourceType: 'grpc', image });
    await waitFor(
      client,
      kinds.CatalogSource,
      source,
      (live) => live?.status?.connectionState?.lastObservedState === 'READY',
    );
  });
}

async function timePackageManifests(): Promise<void> {
  await sleep(3000);
  const lists: { ms: number; count: number }[] = [];
  const list = () => client.list(PACKAGE_MANIFEST, { namespace: source.namespace });
  while (lists.length < 6) {
    let count = 0;
    const ms = await milliseconds(async () => (count = (await list()).length));
    // Upstream's package server answers before it has read a catalog, with only a part of it.
    if (count !== lists[0]?.count) lists.length = 0;
    if (count > 0) lists.push({ ms, count });
    await sleep(500);
  }
  for (const [index, { ms, count }] of lists.entries())
    timings.add(`List ${count} package manifests, ${index > 0 ? 'later' : 'first time'}`, 'ms', ms);
}

async function timeInstalls(): Promise<void> {
  // Generated operators serve their own namespace unless copies are what is measured.
  const isGlobal = flags.catalog ?? wants('copies', 'restart');
  for (const namespace of packages.map(namespaceOf)) {
    await apply(kinds.Namespace, { name: namespace });
    const spec = isGlobal ? {} : { targetNamespaces: [namespace] };
    await apply(kinds.OperatorGroup, { name: 'group', namespace }, spec);
  }
  await timeEach('Subscription to Succeeded', packages, install);
}

async function timeUpgrades(image: string): Promise<void> {
  await time(`Catalog update to ${packages.length} upgrades`, async () => {
    await apply(kinds.CatalogSource, source, { sourceType: 'grpc', image });
    await Promise.all(packages.map((name) => succeeded(name, installed.get(name))));
  });
}

async function timeCopies(tenants: readonly string[]): Promise<void> {
  await time(`${tenants.length} new namespaces to their copies`, async () => {
    for (const name of tenants) await apply(kinds.Namespace, { name });
    await untilCopied(tenants);
  });
}

/** The new pods start while the old ones end, so each time is given from both moments. */
async function timeRestart(title: string, late: string): Promise<void> {
  await sleep(3000);
  const deleted = performance.now();
  await deleteOlmPods();
  await apply(kinds.Namespace, { name: late });
  await apply(
    kinds.OperatorGroup,
    { name: 'group', namespace: late },
    { targetNamespaces: [late] },
  );
  async function timeUntil(end: string, work: () => Promise<void>) {
    await time(`${title} to ${end}, from pods gone`, work);
    timings.add(`${title} to ${end}, from pods deleted`, 'ms', performance.now() - deleted);
  }
  await Promise.all([
    timeUntil('the first answer', () => untilAnswered(late)),
    timeUntil("a new namespace's copies", () => untilCopied([late])),
  ]);
}

async function timeCopiesAndRestarts(): Promise<void> {
  let existing = 0;
  for (const count of flags.namespaces.map(Number)) {
    await timeCopies(numbered(`${run}-tenant`, count).slice(existing));
    existing = count;
    for (const late of numbered(`${run}-late-${count}`, wants('restart') ? flags.restarts : 0))
      await timeRestart(`Restart with ${count * packages.length} copies`, late);
  }
}

// A run that fails or is stopped still shows what it has measured.
process.once('exit', () => timings.print('Scenario'));
process.once('SIGTERM', () => process.exit(1));

if (wants('catalog', 'manifests', 'installs', 'upgrades', 'copies', 'restart')) {
  const [image = '', update] = flags.catalog ? [flags.catalog] : await generateCatalogs();
  await timeCatalog(image);
  if (wants('manifests')) await timePackageManifests();
  if (wants('installs', 'upgrades', 'copies', 'restart')) await timeInstalls();
  if (update) await timeUpgrades(update);
  if (wants('copies', 'restart')) await timeCopiesAndRestarts();
}
if (wants('bare')) await timeBareApply();
client.close();
