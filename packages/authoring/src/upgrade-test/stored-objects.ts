import {
  gvkOf,
  isRecord,
  kinds,
  parseJson,
  recordOf,
  textOf,
  typeMeta,
  type KubeObject,
  type Manifest,
} from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import {
  hasWebhook,
  prunedFields,
  schemaOf,
  storageOf,
  versionOf,
  type Crd,
} from '@olm-ts/installer/crd';
import { ignoring, isAlreadyExists, type KubeClient } from '@olm-ts/kube';

const describe = ({ kind, metadata }: KubeObject) => `${kind} ${metadata.name}`;

export function crdsOf({ manifests }: Pick<Bundle, 'manifests'>): Crd[] {
  return manifests.filter(
    ({ kind }) => kind === kinds.CustomResourceDefinition.kind,
  ) as KubeObject[] as Crd[];
}

function crdFor(bundle: Bundle, object: KubeObject): Crd | undefined {
  const { group, kind } = gvkOf(object);
  return crdsOf(bundle).find(({ spec }) => spec.group === group && spec.names.kind === kind);
}

/** The objects of a CSV's `alm-examples`. They often share a name, so each gets its own. */
export function examplesOf({ csv }: Bundle): Manifest[] {
  const examples = parseJson(csv.metadata.annotations?.['alm-examples'] ?? '');
  const seen = new Set<string>();
  return (Array.isArray(examples) ? examples.filter(isRecord) : []).map((example, index) => {
    const { name: given, labels, annotations } = recordOf(example.metadata);
    const key = `${textOf(example.kind)} ${textOf(given)}`;
    const name =
      textOf(given) && !seen.has(key) ? textOf(given) : `${textOf(given) || 'example'}-${index}`;
    seen.add(key);
    return { ...example, metadata: { name, labels, annotations } } as Manifest;
  });
}

/** Whether storing an object would call a converter, which does not run in a sandbox. */
export function needsConverter(bundle: Bundle, object: KubeObject): boolean {
  const crd = crdFor(bundle, object);
  return crd !== undefined && hasWebhook(crd) && storageOf(crd) !== gvkOf(object).version;
}

/** Creates an object, with its status if it has one, and gives it as the API server holds it. */
export async function store(
  client: KubeClient,
  object: Manifest,
  namespace: string,
  signal?: AbortSignal,
): Promise<Manifest> {
  const type = await client.discover(object.apiVersion, object.kind, { signal });
  const home = type?.namespaced ? (object.metadata.namespace ?? namespace) : undefined;
  if (home && home !== namespace) {
    await client
      .create({ ...typeMeta(kinds.Namespace), metadata: { name: home } }, { signal })
      .catch(ignoring(isAlreadyExists));
  }
  const placed = {
    ...object,
    metadata: {
      ...object.metadata,
      namespace: home,
      uid: undefined,
      resourceVersion: undefined,
      managedFields: undefined,
    },
  };
  const stored = await client.apply<Manifest>(placed, { signal, force: true });
  if (stored.status !== undefined || Object.keys(recordOf(object.status)).length === 0)
    return stored;
  return client.updateStatus({ ...stored, status: object.status }, { signal });
}

/** What the objects that `old` stored would lose under the schemas of `next`, as they are shipped. */
export function lossesOf(stored: readonly KubeObject[], old: Bundle, next: Bundle): string[] {
  return stored.flatMap((object) => {
    const [before, crd] = [crdFor(old, object), crdFor(next, object)];
    if (!before) return [];
    if (!crd)
      return `${describe(object)} is stored, but CRD ${before.metadata.name} is gone. Keep shipping it.`;
    // With no converter, an object passes through the storage version's schema as well as its own.
    const names = new Set([gvkOf(object).version, ...(hasWebhook(crd) ? [] : [storageOf(crd)])]);
    return [...names].flatMap((name) => {
      const version = versionOf(crd, name ?? '');
      const lost = version ? prunedFields(schemaOf(version), object) : [];
      if (lost.length === 0) return [];
      return (
        `${describe(object)} holds ${lost.join(', ')}, which ${name} of CRD ${crd.metadata.name} no longer has. ` +
        'Keep that in the schema, or convert it to a new version.'
      );
    });
  });
}
