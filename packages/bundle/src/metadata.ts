import { compareText, isRecord, recordOf, textOf, type Property } from '@olm-ts/api';
import { documentsIn, isNamedLikeYaml } from './documents.ts';
import type { Findings } from './findings.ts';
import { YamlError } from './yaml/index.ts';

export const ANNOTATION_PREFIX = 'operators.operatorframework.io.bundle.';

interface FromFile<T> {
  readonly file: string;
  readonly value: T;
}

export interface BundleMetadata {
  /** By what follows the prefix, such as `package.v1`. */
  annotations?: FromFile<Readonly<Record<string, string>>>;
  dependencies?: FromFile<Property[]>;
  properties?: FromFile<Property[]>;
}

export function isProperty(value: unknown): value is Property {
  return isRecord(value) && typeof value.type === 'string' && value.value !== undefined;
}

function bundleAnnotations(annotations: unknown): Record<string, string> | undefined {
  const entries = Object.entries(recordOf(annotations))
    .filter(([key]) => key.startsWith(ANNOTATION_PREFIX))
    .map(([key, value]) => [key.slice(ANNOTATION_PREFIX.length), textOf(value)] as const);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Reads `metadata/`. Files are known by their content, and the first of each sort counts. */
export function readMetadata(
  files: ReadonlyMap<string, Uint8Array>,
  findings: Findings,
): BundleMetadata {
  const found: BundleMetadata = {};
  const unreadable: [string, YamlError][] = [];
  const inFolder = [...files].filter(([path]) => /^metadata\/(?!\._)[^/]+$/.test(path));

  for (const [file, bytes] of inFolder.sort(([a], [b]) => compareText(a, b))) {
    const report = findings.about(file);
    const keep = <Key extends keyof BundleMetadata>(key: Key, entry: BundleMetadata[Key]) => {
      const first = found[key]?.file;
      if (first) report('warning', `These ${key} are ignored: the first in ${first} count.`);
      else found[key] = entry;
    };
    const documents = documentsIn(file, bytes);
    if (documents instanceof YamlError) {
      if (isNamedLikeYaml(file)) unreadable.push([file, documents]);
      continue;
    }
    for (const [index, document] of documents.entries()) {
      if (!isRecord(document)) continue;
      if (document.annotations) {
        const asText = documentsIn(file, bytes, { scalarsAsText: true }) as (typeof document)[];
        const value = bundleAnnotations(asText[index]?.annotations);
        if (value) keep('annotations', { file, value });
      }
      for (const key of ['dependencies', 'properties'] as const) {
        const list = document[key] ?? [];
        const value = Array.isArray(list) ? list.filter(isProperty) : [];
        if (!Array.isArray(list) || value.length < list.length) {
          report('error', `"${key}" must be a list of {type, value}. What is not is ignored.`);
        }
        if (value.length > 0) keep(key, { file, value });
      }
    }
  }

  for (const [file, { message }] of unreadable) {
    if (found.annotations) findings.about(file)('error', `${message} Until then it is ignored.`);
    else findings.about(file)('fatal', message);
  }
  return found;
}
