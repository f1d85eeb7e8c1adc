import { readFile } from 'node:fs/promises';
import {
  kinds,
  OLM_GROUP,
  OLM_V1_GROUP,
  v1Kinds,
  type ClusterCatalog,
  type ClusterExtension,
  type ClusterServiceVersion,
  type OperatorGroup,
  type Subscription,
} from '@olm-ts/api';
import { parseYamlDocuments } from '@olm-ts/bundle/yaml';
import { invalidOption } from '../errors.ts';

/** The objects in some files that bear on resolution. */
export interface FileObjects {
  readonly Subscription: Subscription[];
  readonly ClusterServiceVersion: ClusterServiceVersion[];
  readonly OperatorGroup: OperatorGroup[];
  readonly ClusterExtension: ClusterExtension[];
  readonly ClusterCatalog: ClusterCatalog[];
}

interface Document {
  readonly apiVersion?: unknown;
  readonly kind?: unknown;
  readonly metadata?: { readonly name?: string; readonly namespace?: string };
  readonly items?: unknown;
}

const SCHEMAS = {
  Subscription: 'subscriptionSchema',
  ClusterServiceVersion: 'clusterServiceVersionSchema',
  OperatorGroup: 'operatorGroupSchema',
  ClusterExtension: 'clusterExtensionSchema',
  ClusterCatalog: 'clusterCatalogSchema',
} as const;

/** Reads manifests, or the output of `kubectl get -o yaml`. Objects of other kinds are passed over. */
export async function readObjectFiles(
  files: readonly string[],
  namespace: string,
  signal?: AbortSignal,
): Promise<FileObjects> {
  const objects = {
    Subscription: [],
    ClusterServiceVersion: [],
    OperatorGroup: [],
    ClusterExtension: [],
    ClusterCatalog: [],
  };
  for (const file of files) {
    const documents = parseYamlDocuments(await readText(file, signal), file).flatMap(unpackList);
    for (const document of documents) {
      checkKind(document, file);
      if (!bearsOnResolution(document)) continue;
      const { kind, metadata } = document;
      const place = kind in v1Kinds ? {} : { namespace: metadata?.namespace ?? namespace };
      const object = { ...document, metadata: { ...metadata, ...place } };
      const schemas = await import('@olm-ts/api/schemas');
      // People trim an exported status, so only what they wrote is checked.
      const problems = schemas.problemsIn(schemas[SCHEMAS[kind]], { ...object, status: undefined });
      if (problems.length > 0) {
        const subject = [kind, metadata?.name].filter(Boolean).join(' ');
        throw invalidOption(`${file}: ${subject} is invalid: ${problems.join('; ')}.`);
      }
      (objects[kind] as unknown[]).push(object);
    }
  }
  return objects;
}

async function readText(file: string, signal?: AbortSignal): Promise<string> {
  try {
    return await readFile(file, { encoding: 'utf8', signal });
  } catch (error) {
    signal?.throwIfAborted();
    throw invalidOption(`Cannot read ${file}: ${(error as Error).message}`);
  }
}

function unpackList(value: unknown): Document[] {
  const document = (value ?? {}) as Document;
  const items = Array.isArray(value) ? value : document.items;
  return Array.isArray(items) ? items.flatMap(unpackList) : [document];
}

function olmGroupOf({ apiVersion }: Document): string | undefined {
  const isIn = (group: string) =>
    typeof apiVersion === 'string' && apiVersion.startsWith(`${group}/`);
  return [OLM_GROUP, OLM_V1_GROUP].find(isIn);
}

/** A misspelt Subscription must not be passed over as an object of some other kind. */
function checkKind(document: Document, file: string): void {
  const { kind } = document;
  const group = olmGroupOf(document);
  const known = group === OLM_GROUP ? kinds : v1Kinds;
  if (!group || (typeof kind === 'string' && Object.hasOwn(known, kind))) return;
  throw invalidOption(
    `${file}: ${group} has no kind ${JSON.stringify(kind ?? '')}. Check its spelling.`,
  );
}

function bearsOnResolution(document: Document): document is Document & { kind: keyof FileObjects } {
  const { kind, apiVersion } = document;
  // Other projects have a kind named Subscription too.
  const foreign = apiVersion !== undefined && !olmGroupOf(document);
  return !foreign && typeof kind === 'string' && Object.hasOwn(SCHEMAS, kind);
}
