// Inputs of the usual size at scale 1, and of ten times that at scale 10. They go at exit.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { kinds, typeMeta } from '@olm-ts/api';
import { readBundle } from '@olm-ts/bundle';
import { formatDocument } from '@olm-ts/catalog';
import { CONFIGS_LABEL } from '@olm-ts/catalog/fbc';
import { startRegistry } from '@olm-ts/testing/registry';

const scratch = mkdtempSync(join(tmpdir(), 'olm-benchmark-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

export const SIZES = [
  { size: 'Usual', scale: 1 },
  { size: 'Ten times', scale: 10 },
];

export const freshDirectory = () => mkdtempSync(join(scratch, 'work-'));

export const numbered = (prefix: string, length: number) =>
  Array.from({ length }, (_, index) => `${prefix}${index}`);

const EXAMPLE = new URL('../../docs/examples/greeter/', import.meta.url);
const CSV_FILE = 'manifests/greeter.clusterserviceversion.yaml';
const PACKAGES = 333;
const VERSIONS = 21;
const APIS = 12;

function* packageDocuments(name: string) {
  const base64data = randomBytes(12_000).toString('base64');
  const icon = { base64data, mediatype: 'image/png' };
  yield { schema: 'olm.package', name, defaultChannel: 'stable', icon };

  const bundleName = (minor: number) => `${name}.v1.${minor}.0`;
  const entries = Array.from({ length: VERSIONS }, (_, minor) => ({
    name: bundleName(minor),
    replaces: minor > 0 ? bundleName(minor - 1) : undefined,
  }));
  yield { schema: 'olm.channel', name: 'stable', package: name, entries };
  yield { schema: 'olm.channel', name: 'old', package: name, entries: entries.slice(0, 5) };

  const apis = Array.from({ length: APIS }, (_, index) => ({
    type: 'olm.gvk',
    value: { group: `${name}.example.com`, kind: `Kind${index}`, version: 'v1' },
  }));
  const description = 'Runs "widgets", and keeps them well.\n'.repeat(500);
  for (let minor = 0; minor < VERSIONS; minor++) {
    const version = `1.${minor}.0`;
    const isHead = minor === 4 || minor === VERSIONS - 1;
    yield {
      schema: 'olm.bundle',
      name: bundleName(minor),
      package: name,
      image: `registry.example/${name}:v${version}`,
      properties: [
        ...apis,
        { type: 'olm.package', value: { packageName: name, version } },
        ...(isHead ? [{ type: 'olm.csv.metadata', value: { description } }] : []),
      ],
    };
  }
}

/** A directory with a catalog the size of the community's. Its packages are p0, p1 and so on. */
export async function generateCatalog(scale: number): Promise<string> {
  const directory = join(scratch, `catalog-${scale}`);
  await mkdir(directory);
  for (let index = 0; index < scale * PACKAGES; index++) {
    const texts = [...packageDocuments(`p${index}`)].map((each) => formatDocument(each, 'json'));
    await writeFile(join(directory, `p${index}.json`), texts.join(''));
  }
  return directory;
}

/** A CRD with about 100 bytes of JSON for each field. */
export function generateCrd(group: string, fields: number) {
  const field = () => ({ type: 'string', description: randomBytes(32).toString('hex') });
  const properties = Object.fromEntries(
    Array.from({ length: fields }, (_, n) => [`f${n}`, field()]),
  );
  const schema = { openAPIV3Schema: { type: 'object', properties } };
  return {
    ...typeMeta(kinds.CustomResourceDefinition),
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

/** The example bundle, with three more CRDs of 30 KiB at scale 1. */
export async function generateBundle(version: '0.1.0' | '0.2.0', scale: number): Promise<string> {
  const directory = join(scratch, `bundle-${version}-${scale}`);
  await cp(new URL(version, EXAMPLE), directory, { recursive: true });
  const { csv } = await readBundle(directory);
  for (let index = 0; index < 3 * scale; index++) {
    const crd = generateCrd(`g${index}.example.com`, 300);
    await writeFile(join(directory, `manifests/${index}.yaml`), formatDocument(crd, 'yaml'));
    const owned = { name: crd.metadata.name, kind: 'Widget', version: 'v1' };
    csv.spec.customresourcedefinitions?.owned?.push(owned);
  }
  await writeFile(join(directory, CSV_FILE), formatDocument(csv, 'yaml'));
  return directory;
}

type Registry = Awaited<ReturnType<typeof startRegistry>>;

/** Runs `work` with an empty registry on a loopback port. */
export async function withRegistry(work: (registry: Registry) => Promise<void>): Promise<void> {
  const registry = await startRegistry();
  await work(registry).finally(() => registry.stop());
}

/** The example under another name and version. Its operator's image has 1 MB. */
async function pushExample(registry: Registry, name: string, version: string): Promise<string> {
  const image = await registry.add(`${name}:${version}`, { program: randomBytes(1e6) });
  const files: Record<string, string> = {};
  for (const path of [CSV_FILE, 'manifests/greetings.crd.yaml', 'metadata/annotations.yaml']) {
    const text = await readFile(new URL(`0.1.0/${path}`, EXAMPLE), 'utf8');
    files[path] = text
      .replaceAll('greeter', name)
      .replaceAll('0.1.0', version)
      .replace(/image: .*/, `image: ${image}`);
  }
  const labels = { 'operators.operatorframework.io.bundle.package.v1': name };
  return registry.add(`${name}-bundle:${version}`, files, labels);
}

/** Pushes each version of each package, and a catalog in which each replaces the one before. */
export async function pushOperators(
  registry: Registry,
  names: readonly string[],
  versions: readonly string[],
): Promise<{ catalog: string; bundles: string[] }> {
  const documents: object[] = [];
  const bundles: string[] = [];
  for (const name of names) {
    const entries = versions.map((version, index) => ({
      name: `${name}.v${version}`,
      replaces: index > 0 ? `${name}.v${versions[index - 1]}` : undefined,
    }));
    documents.push({ schema: 'olm.package', name, defaultChannel: 'stable' });
    documents.push({ schema: 'olm.channel', name: 'stable', package: name, entries });
    for (const version of versions) {
      const image = await pushExample(registry, name, version);
      bundles.push(image);
      const { csv, properties } = await readBundle(image, registry.options);
      const { installModes } = csv.spec;
      documents.push({
        ...{ schema: 'olm.bundle', name: csv.metadata.name, package: name, image },
        properties: [...properties, { type: 'olm.csv.metadata', value: { installModes } }],
      });
    }
  }
  const text = documents.map((each) => formatDocument(each, 'json')).join('');
  const labels = { [CONFIGS_LABEL]: '/configs' };
  const catalog = await registry.add('catalog:1', { 'configs/catalog.json': text }, labels);
  return { catalog, bundles };
}
