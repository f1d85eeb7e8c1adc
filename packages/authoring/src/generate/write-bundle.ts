import { readdir } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { recordOf, textOf } from '@olm-ts/api';
import { ANNOTATION_PREFIX, parseYamlDocuments } from '@olm-ts/bundle';
import { absentIfMissing, labelLines, readTextIfPresent, writeText } from '../files.ts';
import { bundleFiles, TEST_PREFIX, type GeneratedBundle } from './generate-bundle.ts';

export interface WriteOptions {
  /** Where to write a Dockerfile, for those who build the image with another tool. */
  readonly dockerfile?: string | undefined;
  /** Write only the manifests, or only the metadata and the Dockerfile. */
  readonly only?: 'manifests' | 'metadata' | undefined;
  /** With `false`, metadata and a Dockerfile that exist stay as they are. */
  readonly overwrite?: boolean | undefined;
}

/** All the annotations of a bundle's directory, as text. */
export async function readAnnotations(directory: string): Promise<Record<string, string>> {
  const path = join(directory, 'metadata', 'annotations.yaml');
  const text = (await readTextIfPresent(path)) ?? '';
  const [document] = parseYamlDocuments(text, path, { scalarsAsText: true });
  const entries = Object.entries(recordOf(recordOf(document).annotations));
  return Object.fromEntries(entries.map(([key, value]) => [key, textOf(value)]));
}

/**
 * Writes a bundle into a directory, and deletes nothing: annotations that someone added stay, and
 * so do other files. `notes` names the manifests among those, since they will be installed too.
 */
export async function writeBundle(
  bundle: GeneratedBundle,
  directory: string,
  { dockerfile, only, overwrite = true }: WriteOptions = {},
): Promise<{ written: string[]; notes: string[] }> {
  const present = await readAnnotations(directory);
  const added = Object.entries(present).filter(([key]) => !key.startsWith(ANNOTATION_PREFIX));
  const annotations = { ...bundle.annotations, ...Object.fromEntries(added) };
  const files = bundleFiles({ ...bundle, annotations });
  const planned = [...files].map(([name, text]) => ({
    path: join(directory, name),
    text,
    part: name.startsWith('manifests/') ? 'manifests' : 'metadata',
  }));
  if (dockerfile) {
    const from = relative(dirname(dockerfile), directory).replaceAll(sep, '/') || '.';
    const text = bundleDockerfile(from, annotations);
    planned.push({ path: dockerfile, text, part: 'metadata' });
  }

  const written: string[] = [];
  for (const { path, text, part } of planned.filter((file) => (only ?? file.part) === file.part)) {
    if (part === 'metadata' && !overwrite && (await readTextIfPresent(path))) continue;
    await writeText(path, text);
    written.push(path);
  }
  const folder = join(directory, 'manifests');
  const names = only === 'metadata' ? [] : await readdir(folder).catch(absentIfMissing);
  const notes = (names ?? [])
    .filter((name) => !files.has(`manifests/${name}`))
    .map((name) => `${join(folder, name)} is not from this input. Remove it if it is out of date.`);
  return { written, notes };
}

function bundleDockerfile(from: string, labels: Record<string, string>): string {
  const tests = labels[`${TEST_PREFIX}config.v1`]?.replace(/\/$/, '');
  const copies = ['manifests', 'metadata', ...(tests ? [tests] : [])].map((folder) => {
    const words = [`${from}/${folder}`, `/${folder}/`];
    return `COPY ${/\s/.test(from) ? JSON.stringify(words) : words.join(' ')}`;
  });
  return ['FROM scratch', '', ...labelLines(labels), '', ...copies, ''].join('\n');
}
