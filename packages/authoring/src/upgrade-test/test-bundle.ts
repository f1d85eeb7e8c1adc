import { kinds, OLM_WRITER, recordOf, type Manifest } from '@olm-ts/api';
import { BundleError, definedApis, readBundle, type Bundle } from '@olm-ts/bundle';
import { loadCatalog } from '@olm-ts/catalog';
import { crdStateOf, hasWebhook } from '@olm-ts/installer/crd';
import { ApiError, installCrds, KubeError, waitFor, type KubeClient } from '@olm-ts/kube';
import {
  readEntry,
  runBundle,
  RunError,
  upgradeBundle,
  withSandbox,
  type BundleOptions,
  type RunOptions,
} from '@olm-ts/run-bundle';
import { invalidInput, invalidOption } from '../errors.ts';
import { readManifests } from '../generate/read-manifests.ts';
import { predecessorsOf } from './edges.ts';
import { crdsOf, examplesOf, lossesOf, needsConverter, store } from './stored-objects.ts';

/** `timeoutMs` is for each install and each upgrade. */
export interface TestOptions extends BundleOptions {
  /** Older bundles, or catalogs whose edges to the bundle are followed. */
  readonly from?: readonly string[] | undefined;
  /** Files or directories with the CRDs that a cluster is expected to have. */
  readonly crds?: readonly string[] | undefined;
  /** Files or directories with objects to store before each upgrade, beside the examples. */
  readonly apply?: readonly string[] | undefined;
  /** Told of each case as it ends. */
  readonly onCase?: ((result: TestCase) => void) | undefined;
}

export interface TestCase {
  readonly name: string;
  readonly failures: readonly string[];
  /** What could not be tried. */
  readonly notes: readonly string[];
  readonly seconds: number;
}

export interface TestReport {
  readonly passed: boolean;
  /** The name of its CSV. */
  readonly bundle: string;
  readonly cases: readonly TestCase[];
}

interface Start {
  readonly old: Bundle;
  /** The catalog that it came from, which has its dependencies. */
  readonly index?: string;
}

/** One case's sandbox, and what it has found. */
interface Trial {
  readonly run: RunOptions & { readonly namespace: string };
  readonly failures: string[];
  readonly notes: string[];
}

/**
 * Installs a bundle, and upgrades to it from each older one, each time in a fresh sandbox. A case fails
 * on a refusal, or on a stored field that the new schema no longer has. The operator's code does not run.
 */
export async function testBundle(source: string, options: TestOptions = {}): Promise<TestReport> {
  const pull = { ...options.pull, signal: options.signal };
  const crds = crdsOf({ manifests: await objectsIn(options.crds) });
  if (options.crds?.length && crds.length === 0)
    throw invalidOption(`There are no CRDs in ${options.crds.join(', ')}.`);
  const extra = await objectsIn(options.apply);
  const bundle = relyingOn(crds, await readBundle(source, pull));
  const cases: TestCase[] = [];

  async function attempt(
    name: string,
    index: string | undefined,
    work: (trial: Trial) => Promise<void>,
  ) {
    const since = performance.now();
    const found = { failures: [] as string[], notes: [] as string[] };
    await withSandbox(bundle, options, async ({ client }) => {
      await installCrds(client, crds, { signal: options.signal });
      const run = {
        ...options,
        namespace: options.namespace ?? 'operators',
        index: options.index ?? index,
        client,
        createNamespace: true,
        sandboxed: true,
      };
      await work({ run, ...found }).catch((error: unknown) => {
        if (!(error instanceof RunError || error instanceof BundleError)) throw error;
        found.failures.push(error.message);
      });
    });
    const result = { name, ...found, seconds: (performance.now() - since) / 1000 };
    cases.push(result);
    options.onCase?.(result);
  }

  const { name } = bundle.csv.metadata;
  const starts = await findStarts(bundle, options);
  await attempt(`Install ${name}`, starts.find(({ index }) => index)?.index, async (trial) => {
    await runBundle(bundle, trial.run);
    await storeAll(
      trial,
      bundle,
      [...examplesOf(bundle), ...(starts.length > 0 ? [] : extra)],
      trial.failures,
    );
  });
  for (const start of starts) {
    await attempt(`Upgrade from ${start.old.csv.metadata.name}`, start.index, async (trial) => {
      const old = relyingOn(crds, start.old);
      await runBundle(old, trial.run);
      // A published example cannot be mended any more, so its refusal fails nothing.
      const lenient = { ...trial.run, client: trial.run.client.writingAs(OLM_WRITER) };
      const examples = await storeAll(
        { ...trial, run: lenient },
        old,
        examplesOf(old),
        trial.notes,
      );
      const stored = [...examples, ...(await storeAll(trial, old, extra, trial.failures))];
      if (stored.length === 0 && crdsOf(old).length > 0) {
        trial.notes.push('No object was stored, so no data was checked. Give some with --apply.');
      }
      trial.failures.push(...lossesOf(stored, old, bundle));
      await upgrade(trial, old, bundle);
    });
  }
  return { passed: cases.every(({ failures }) => failures.length === 0), bundle: name, cases };
}

async function objectsIn(paths: readonly string[] = []): Promise<Manifest[]> {
  const { manifests } = await readManifests(paths);
  return manifests.map(
    (object) => ({ ...object, metadata: recordOf(object.metadata) }) as unknown as Manifest,
  );
}

/** The bundle without its dependencies on APIs that the sandbox is given as plain CRDs. */
function relyingOn(crds: readonly object[], bundle: Bundle): Bundle {
  const keyOf = ({ group, version, kind }: Record<string, unknown>) =>
    JSON.stringify([group, version, kind]);
  const given = new Set(definedApis(crds as Manifest[]).map((api) => keyOf({ ...api })));
  const properties = bundle.properties.filter(
    ({ type, value }) => type !== 'olm.gvk.required' || !given.has(keyOf(recordOf(value))),
  );
  return { ...bundle, properties };
}

async function findStarts(
  bundle: Bundle,
  { from = [], pull: given, signal }: TestOptions,
): Promise<Start[]> {
  const pull = { ...given, signal };
  const { name } = bundle.csv.metadata;
  const starts: Start[] = [];
  for (const source of from) {
    const old = await readBundle(source, pull).catch((error: unknown) => {
      if (!(error instanceof BundleError) || error.code !== 'NOT_A_BUNDLE') throw error;
    });
    if (old) {
      if (old.package !== bundle.package || old.csv.metadata.name === name) {
        throw invalidOption(
          `${source} is ${old.csv.metadata.name}. Give another version of package ${bundle.package}.`,
        );
      }
      starts.push({ old });
      continue;
    }
    const catalog = await loadCatalog(source, pull);
    try {
      const entries = predecessorsOf(catalog, bundle);
      if (entries.length === 0) {
        throw invalidInput(
          `Nothing in ${source} upgrades to ${name}. Check the catalog with "olm-run catalog graph ${source} ${bundle.package}".`,
        );
      }
      for (const entry of entries)
        starts.push({ old: await readEntry(entry, catalog, pull), index: source });
    } finally {
      await catalog.close();
    }
  }
  return starts;
}

async function storeAll(
  { run, notes }: Trial,
  installed: Bundle,
  objects: readonly Manifest[],
  refusals: string[],
) {
  const stored: Manifest[] = [];
  for (const object of objects) {
    const subject = `${object.kind} ${object.metadata.name}`;
    if (needsConverter(installed, object)) {
      notes.push(`${subject} is not stored: ${object.apiVersion} needs the operator's converter.`);
      continue;
    }
    try {
      stored.push(await store(run.client, object, run.namespace, run.signal));
    } catch (error) {
      if (!(error instanceof ApiError || error instanceof KubeError)) throw error;
      refusals.push(`${subject} is refused under ${installed.csv.metadata.name}: ${error.message}`);
    }
  }
  return stored;
}

/** Upgrades as far as is possible: a step that waits for the operator's converter would wait for good. */
async function upgrade({ run, notes }: Trial, old: Bundle, bundle: Bundle): Promise<void> {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, ...(run.signal ? [run.signal] : [])]);
  const waits = [old, bundle]
    .flatMap(crdsOf)
    .filter(hasWebhook)
    .map(({ metadata }) => untilConverterIsAsked(run.client, metadata.name, signal));
  const outcomes = [upgradeBundle(bundle, { ...run, signal }).then(() => undefined), ...waits];
  try {
    const crd = await Promise.race(outcomes);
    if (crd)
      notes.push(
        `The upgrade got as far as the converter of ${crd}, which does not run here. Test it on a cluster.`,
      );
  } finally {
    over.abort();
    await Promise.allSettled(outcomes);
  }
}

async function untilConverterIsAsked(
  client: KubeClient,
  name: string,
  signal: AbortSignal,
): Promise<string> {
  await waitFor(
    client,
    kinds.CustomResourceDefinition,
    { name },
    (crd) => crdStateOf(crd).obstacle?.kind === 'ConverterFails',
    { signal },
  );
  return name;
}
