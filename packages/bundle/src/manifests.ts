import { compareText, gvkOf, kinds, recordOf, textOf, type Manifest } from '@olm-ts/api';
import { conformTextMap, noteOnce, type Note } from './conform.ts';
import { definedApis, isCrd } from './crds.ts';
import { documentsIn, isNamedLikeYaml } from './documents.ts';
import type { Findings, Report } from './findings.ts';
import { SUPPORTED_KINDS, USUAL_API_VERSIONS } from './kinds.ts';
import { YamlAllowance, YamlError } from './yaml/index.ts';

/** An object, and the means to report on the file that it came from. */
export interface Sourced<T = unknown> {
  readonly object: T;
  readonly report: Report;
}

/** Metadata without what only made sense on the cluster that an object was exported from. */
export function portableMetadata(metadata: unknown, note: Note): Record<string, unknown> {
  const { name, namespace, labels, annotations, finalizers } = recordOf(metadata);
  const kept = {
    name,
    namespace,
    labels: conformTextMap(labels, 'metadata.labels', note),
    annotations: conformTextMap(annotations, 'metadata.annotations', note),
    finalizers,
  };
  return Object.fromEntries(Object.entries(kept).filter(([, value]) => value != null));
}

function documentsOfFile(
  path: string,
  bytes: Uint8Array,
  report: Report,
  allowance: YamlAllowance,
): unknown[] {
  const documents = documentsIn(path, bytes, { allowance });
  if (documents instanceof YamlError) {
    // Installing all but one manifest would fail later, and less clearly.
    if (isNamedLikeYaml(path) || documents.code === 'YAML_LIMIT')
      report('fatal', documents.message);
    else report('error', 'This is not a manifest, and is ignored. Move it out of manifests/.');
    return [];
  }
  if (documents.length === 0) report('error', 'This file is empty. Remove it.');
  if (documents.length > 1) {
    report(
      'warning',
      `This file has ${documents.length} documents. All are read here, but OLM v0 reads only ` +
        'the first: give each a file of its own.',
    );
  }
  return documents;
}

/** Every document in `manifests/`, in the order of their file names. */
export function* manifestDocuments(
  files: ReadonlyMap<string, Uint8Array>,
  findings: Findings,
): Generator<Sourced> {
  const ignored = new Set<string>();
  const allowance = new YamlAllowance();
  for (const [path, bytes] of [...files].sort(([a], [b]) => compareText(a, b))) {
    const [folder, name = '', ...deeper] = path.split('/');
    if (folder !== 'manifests' || ignored.has(name)) continue;
    const report = findings.about(`${folder}/${name}`);
    if (deeper.length > 0 || name.startsWith('.')) {
      ignored.add(name);
      report('error', 'Subdirectories and hidden files are ignored. Move it out of manifests/.');
    } else
      for (const object of documentsOfFile(path, bytes, report, allowance))
        yield { object, report };
    if (allowance.values < 0) return;
  }
}

export function isCsvDocument({ object }: Sourced): boolean {
  return recordOf(object).kind === kinds.ClusterServiceVersion.kind;
}

function toManifest({ object, report }: Sourced): Sourced<Manifest>[] {
  const fields = recordOf(object);
  const kind = textOf(fields.kind);
  if (!kind) {
    report('error', 'A document without a kind is ignored. Give it one, or remove it.');
    return [];
  }
  const metadata = portableMetadata(fields.metadata, noteOnce(report));
  const name = textOf(metadata.name);
  if (!name) {
    report('error', `A ${kind} without text in metadata.name is ignored. Name it, or remove it.`);
    return [];
  }
  const apiVersion = textOf(fields.apiVersion) || USUAL_API_VERSIONS.get(kind);
  if (apiVersion !== fields.apiVersion) {
    const outcome = apiVersion ? `is read as ${apiVersion}` : 'is ignored';
    report('error', `${kind} ${name} has no apiVersion, and ${outcome}. Give it one.`);
  }
  if (!apiVersion) return [];
  return [{ object: { ...fields, apiVersion, kind, metadata: { ...metadata, name } }, report }];
}

/** The objects to install, out of all the documents but the CSV. */
export function readManifests(documents: readonly Sourced[]): Sourced<Manifest>[] {
  const manifests = documents.flatMap(toManifest);
  const ownGroups = new Set(definedApis(manifests.map(({ object }) => object)).map((a) => a.group));
  return manifests.filter(({ object, report }) => {
    const { kind, metadata } = object;
    if (!SUPPORTED_KINDS.has(kind)) {
      report('error', `OLM does not install a ${kind} from a bundle. Let the operator create it.`);
      return true;
    }
    const { group } = gvkOf(object);
    const usual = gvkOf({ kind, apiVersion: USUAL_API_VERSIONS.get(kind) ?? '' });
    if (isCrd(object) || group === usual.group || !ownGroups.has(group)) return true;
    report(
      'warning',
      `${kind} ${metadata.name} is a sample of the operator's own API ${group}, and is not ` +
        'installed. Move it to the alm-examples annotation.',
    );
    return false;
  });
}
