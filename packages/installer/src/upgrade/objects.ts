import { isDeepStrictEqual } from 'node:util';
import {
  ANNOTATIONS,
  gvkOf,
  kinds,
  LABELS,
  type ClusterServiceVersion,
  type KubeObject,
} from '@olm-ts/api';
import { CRD_STATE, SUPPLIED_BY } from '../crd/state.ts';
import { isKind } from '../plan/bundle-objects.ts';
import { generatedRbac, PERMISSIONS_HASH } from '../plan/generated-rbac.ts';
import { fieldChanges, type FieldChange } from './fields.ts';
import type { Release } from './release.ts';

/** How an upgrade changes one object. */
export interface ObjectChange {
  readonly kind: string;
  readonly name: string;
  readonly change: 'added' | 'changed' | 'removed';
  /** A Secret's values are replaced by `(hidden)`. */
  readonly fields: readonly FieldChange[];
}

const MARKS = new Set<string>([
  ...Object.values(LABELS),
  ANNOTATIONS.operatorGroup,
  ANNOTATIONS.operatorNamespace,
  ANNOTATIONS.targetNamespaces,
  ANNOTATIONS.properties,
  CRD_STATE,
  SUPPLIED_BY,
  PERMISSIONS_HASH,
]);
const MARK_PREFIXES = [
  'olm.fields.',
  'olm.admitted-hash',
  'olm.api.',
  ANNOTATIONS.installedAlongsidePrefix,
];
const isMark = ([key, value]: [string, string]) =>
  MARKS.has(key) ||
  MARK_PREFIXES.some((prefix) => key.startsWith(prefix)) ||
  (key.startsWith('operators.coreos.com/') && value === '');

/** What a bundle decides of an object: not its status, the server's metadata or OLM's own marks. */
function substanceOf(object: KubeObject | undefined): object {
  if (!object) return { metadata: { labels: {}, annotations: {} } };
  const { kind, metadata, status, ...content } = object as KubeObject & { status?: unknown };
  const unmarked = (map: Record<string, string> | undefined) =>
    Object.fromEntries(Object.entries(map ?? {}).filter((entry) => !isMark(entry)));
  const { labels, annotations } = metadata;
  return { ...content, metadata: { labels: unmarked(labels), annotations: unmarked(annotations) } };
}

/**
 * Tells the roles and bindings that only repeat a CSV's permissions. It goes by their content,
 * since a bundle can put any name and label on an object of its own.
 */
export function isMadeFromCsv(csv: ClusterServiceVersion): (object: KubeObject) => boolean {
  const generated = generatedRbac(csv).filter((each) => !isKind(each, kinds.ServiceAccount));
  // Upstream OLM writes empty API groups out, and leaves empty lists out.
  const plain = (object: KubeObject): unknown =>
    JSON.parse(JSON.stringify(substanceOf(object)), (key, value: unknown) =>
      key === 'apiGroup' || value === null || isDeepStrictEqual(value, []) ? undefined : value,
    );
  return (object) =>
    generated.some(
      (each) =>
        each.kind === object.kind &&
        each.metadata.name === object.metadata.name &&
        isDeepStrictEqual(plain(each), plain(object)),
    );
}

/** Annotations are hidden too, as kubectl copies a Secret's values into one. */
function hidingValues(change: FieldChange): FieldChange {
  if (change.path === 'type' || change.path === 'apiVersion') return change;
  return {
    path: change.path,
    ...('before' in change && { before: '(hidden)' }),
    ...('after' in change && { after: '(hidden)' }),
  };
}

function compare(before: KubeObject | undefined, after: KubeObject | undefined): ObjectChange[] {
  const object = after ?? before;
  if (!object) return [];
  const { kind, metadata } = object;
  const fields = fieldChanges(substanceOf(before), substanceOf(after));
  if (before && after) {
    fields.unshift(...fieldChanges(before.metadata.name, metadata.name, 'metadata.name'));
    if (fields.length === 0) return [];
  }
  const change = before ? (after ? 'changed' : 'removed') : 'added';
  const shown = kind === kinds.Secret.kind ? fields.map(hidingValues) : fields;
  return [{ kind, name: metadata.name, change, fields: shown }];
}

/** The CSV, compared with the one that it replaces, and then the other objects by kind and name. */
export function objectChanges(before: Release, after: Release): ObjectChange[] {
  const index = ({ manifests }: Release) =>
    new Map(
      manifests.map((each) => [`${each.kind} ${each.metadata.name} ${gvkOf(each).group}`, each]),
    );
  const [had, has] = [index(before), index(after)];
  return [
    ...compare(before.csv, after.csv),
    ...[...new Set([...had.keys(), ...has.keys()])]
      .sort()
      .flatMap((key) => compare(had.get(key), has.get(key))),
  ];
}
