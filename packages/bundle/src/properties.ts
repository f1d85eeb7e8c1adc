import {
  compareText,
  declaredApis,
  deploymentsOf,
  gvkOf,
  ownedApiServicesOf,
  parseJson,
  recordOf,
  type ClusterServiceVersion,
  type GroupVersionKind,
  type KubeObject,
  type Manifest,
  type Property,
} from '@olm-ts/api';
import type { Bundle } from './bundle.ts';
import { definedApis } from './crds.ts';
import { isProperty } from './metadata.ts';

export const PROPERTIES_ANNOTATION = 'olm.properties';
const OPTIONAL_MANIFESTS = 'olm.manifests.optional';
const BULKY_TYPES = new Set(['olm.bundle.object', 'olm.csv.metadata']);

export interface PropertySources {
  readonly package: string;
  readonly csv: ClusterServiceVersion;
  readonly manifests: readonly Manifest[];
  /** The items of `properties.yaml`. */
  readonly declared?: readonly Property[] | undefined;
  /** The items of `dependencies.yaml`. */
  readonly dependencies?: readonly Property[] | undefined;
}

/** The list in the CSV's `olm.properties` annotation, or undefined if that is malformed. */
export function annotatedProperties({ metadata }: ClusterServiceVersion): Property[] | undefined {
  const list = parseJson(metadata.annotations?.[PROPERTIES_ANNOTATION] ?? '[]');
  return Array.isArray(list) && list.every(isProperty) ? list : undefined;
}

function gvk(type: string, { group = '', kind = '', version = '' }: Partial<GroupVersionKind>) {
  return { type, value: { group, kind, version } };
}

function requirementOf({ type, value }: Property): Property {
  const fields = recordOf(value);
  switch (type) {
    case 'olm.gvk':
      return gvk('olm.gvk.required', fields);
    case 'olm.package': {
      const { packageName = '', version = '' } = fields;
      return { type: 'olm.package.required', value: { packageName, versionRange: version } };
    }
    case 'olm.label':
      return { type: 'olm.label.required', value };
    default:
      return { type, value };
  }
}

/** A bundle's properties as a catalog lists them: each once, sorted by type and then by value. */
export function renderProperties(sources: PropertySources): Property[] {
  const { csv, manifests, declared = [], dependencies = [] } = sources;
  const { version = '', release } = csv.spec;
  const annotated = annotatedProperties(csv) ?? [];
  const isPackage = ({ type }: Property) => type === 'olm.package';
  const provided = [...definedApis(manifests), ...ownedApiServicesOf(csv)];

  const all = [
    annotated.findLast(isPackage) ?? {
      type: 'olm.package',
      value: { packageName: sources.package, version, ...(release && { release }) },
    },
    ...provided.map((api) => gvk('olm.gvk', api)),
    ...declaredApis(csv.spec, 'required').map((api) => gvk('olm.gvk.required', api)),
    ...dependencies.map(requirementOf),
    ...[...declared, ...annotated]
      .filter((property) => !isPackage(property) && !BULKY_TYPES.has(property.type))
      .map(({ type, value }) =>
        /^olm\.gvk(\.required)?$/.test(type) ? gvk(type, recordOf(value)) : { type, value },
      ),
  ];
  const byText = new Map(all.map((p) => [`${p.type}\n${JSON.stringify(p.value)}`, p]));
  return [...byText].sort(([a], [b]) => compareText(a, b)).map(([, property]) => property);
}

/** The images that a bundle needs, for mirroring: those its CSV lists or runs, and its own. */
export function relatedImagesOf({ csv, image }: Pick<Bundle, 'csv' | 'image'>) {
  const listed = csv.spec.relatedImages ?? [];
  const running = deploymentsOf(csv).flatMap(({ spec }) => {
    const { containers, initContainers } = spec.template.spec ?? {};
    return [containers, initContainers].flat().map((container) => container?.image);
  });
  const unlisted = [...new Set([image, ...running])]
    .filter((name): name is string => typeof name === 'string' && name !== '')
    .filter((name) => !listed.some((related) => related.image === name));
  return [...listed, ...unlisted.map((name) => ({ name: '', image: name }))].sort((a, b) =>
    compareText(a.image, b.image),
  );
}

/** Whether the bundle's `olm.manifests.optional` property lists an object. */
export function isOptional(object: KubeObject, properties: readonly Property[]): boolean {
  const { group, kind } = gvkOf(object);
  const { name } = object.metadata;
  return properties
    .filter(({ type }) => type === OPTIONAL_MANIFESTS)
    .flatMap(({ value }) => recordOf(value).manifests)
    .map(recordOf)
    .some((each) => (each.group ?? '') === group && each.kind === kind && each.name === name);
}
