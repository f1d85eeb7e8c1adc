import { readdir, stat } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { isRecord, recordOf, textOf } from '@olm-ts/api';
import { parseYamlDocuments } from '@olm-ts/bundle';
import { readText, readTextIfPresent, unreadable } from '../files.ts';
import { isBaseOf } from './generate-bundle.ts';

export interface ReadManifests {
  readonly manifests: Record<string, unknown>[];
  /** The documents that are no Kubernetes objects, and were passed over. */
  readonly notes: string[];
}

function unpackList(document: unknown): unknown[] {
  const { kind, items } = recordOf(document);
  return textOf(kind).endsWith('List') && Array.isArray(items)
    ? items.flatMap(unpackList)
    : [document];
}

/** The objects in YAML or JSON text, with lists unpacked. `name` is for messages. */
export function parseManifests(text: string, name: string): ReadManifests {
  const documents = parseYamlDocuments(text, name).flatMap(unpackList);
  const manifests = documents.filter(isRecord).filter(({ kind }) => kind);
  const skipped = documents.length - manifests.length;
  return {
    manifests,
    notes: skipped > 0 ? [`${name}: documents with no kind are left out (${skipped}).`] : [],
  };
}

async function filesUnder(path: string, except?: string): Promise<string[]> {
  if (!(await stat(path).catch(unreadable(path))).isDirectory()) return [path];
  const names = await readdir(path, { recursive: true });
  const isWithin = (inner: string, outer: string) =>
    resolve(inner).startsWith(resolve(outer) + sep);
  const isLeftOut = (file: string) => except && isWithin(except, path) && isWithin(file, except);
  return names
    .filter(
      (name) => /\.(?:ya?ml|json)$/i.test(name) && !/(?:^|[/\\])(?:\.|node_modules)/.test(name),
    )
    .sort()
    .map((name) => join(path, name))
    .filter((file) => !isLeftOut(file));
}

/**
 * The objects in files, and in the YAML and JSON files under directories, in order of path.
 * `except` is a subdirectory to pass over, such as the one that the last bundle was written to.
 */
export async function readManifests(
  paths: readonly string[],
  { except }: { except?: string } = {},
): Promise<ReadManifests> {
  const files = new Set((await Promise.all(paths.map((path) => filesUnder(path, except)))).flat());
  const parsed: ReadManifests[] = [];
  for (const file of files) parsed.push(parseManifests(await readText(file), file));
  return {
    manifests: parsed.flatMap((each) => each.manifests),
    notes: parsed.flatMap((each) => each.notes),
  };
}

/** The manifests, with the base CSV that operator-sdk keeps under `kustomizeDirectory` if they have none. */
export async function withBaseCsv(
  manifests: readonly object[],
  packageName: string,
  kustomizeDirectory: string,
): Promise<readonly object[]> {
  if (manifests.some((object) => isBaseOf(packageName, object))) return manifests;
  const path = join(kustomizeDirectory, 'bases', `${packageName}.clusterserviceversion.yaml`);
  return [...parseManifests((await readTextIfPresent(path)) ?? '', path).manifests, ...manifests];
}

/** The `projectName` of a Kubebuilder project, which is the name of its package. */
export async function projectName(directory: string): Promise<string | undefined> {
  const path = join(directory, 'PROJECT');
  const [project] = parseYamlDocuments((await readTextIfPresent(path)) ?? '', path);
  return textOf(recordOf(project).projectName) || undefined;
}
