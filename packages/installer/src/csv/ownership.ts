import {
  kinds,
  labelledOwner,
  LABELS,
  MANAGED,
  ownedCrdNamesOf,
  ownerLabels,
  ownerReferenceTo,
  type ClusterServiceVersion,
  type KubeObject,
  type Metadata,
  type NamespacedMetadata,
  type ObjectName,
  type Subject,
} from '@olm-ts/api';
import { isRetiring } from '@olm-ts/resolver';
import { componentLabelsOf } from './component-labels.ts';
import type { Lineage } from './replacement.ts';

/** Holds a CSV until what it owns outside its namespace has been removed. */
export const CSV_FINALIZER = 'operators.coreos.com/csv-cleanup';

const CSV = kinds.ClusterServiceVersion.kind;

/** For an object in the CSV's namespace, which garbage collection removes with it. */
export function ownedByReference(csv: ClusterServiceVersion, name: string): NamespacedMetadata {
  return {
    name,
    namespace: csv.metadata.namespace,
    labels: { ...componentLabelsOf(csv.metadata), ...MANAGED },
    // A CSV that exists only in a dry run has no UID to refer to.
    ...(csv.metadata.uid && { ownerReferences: [ownerReferenceTo(csv)] }),
  };
}

/** For an object elsewhere, which the CSV's finalizer removes. */
export function ownedByLabel(csv: ClusterServiceVersion, name: string): Metadata {
  return { name, labels: { ...componentLabelsOf(csv.metadata), ...MANAGED, ...ownerLabels(csv) } };
}

/** The CSVs that an object's owner references and owner labels name. */
export function owningCsvs(metadata: Metadata): { namespace: string; name: string }[] {
  const { ownerReferences = [], namespace = '' } = metadata;
  const referenced = ownerReferences.filter(({ kind }) => kind === CSV);
  const labelled = labelledOwner(metadata, CSV);
  return [...referenced.map(({ name }) => ({ name, namespace })), ...(labelled ? [labelled] : [])];
}

export function isOwnedBy({ metadata }: KubeObject, csv: ObjectName): boolean {
  return owningCsvs(metadata).some(
    ({ name, namespace }) => name === csv.name && namespace === csv.namespace,
  );
}

/** Whether a CSV may write over an object that exists under a name it needs. */
export function mayAdopt(
  csv: ClusterServiceVersion,
  { strangers, descendants }: Lineage,
  live: KubeObject & { subjects?: Subject[] },
): boolean {
  const { namespace } = csv.metadata;
  if (isOwnedBy(live, csv.metadata)) return true;

  const owners = owningCsvs(live.metadata);
  if (owners.length > 0) {
    const active = [...strangers, ...descendants].filter((other) => !isRetiring(other));
    return (
      owners.every((owner) => owner.namespace === namespace) &&
      !active.some((other) => isOwnedBy(live, other.metadata))
    );
  }

  // What is left was made by an older OLM, lost its references in a restore, or is a stranger's.
  if (live.metadata.ownerReferences?.length) return false;
  if (live.subjects) return live.subjects.every((subject) => subject.namespace === namespace);
  return live.metadata.namespace === namespace && live.metadata.labels?.[LABELS.managed] === 'true';
}

/** Names a CRD of this CSV to which another CSV in the namespace has the better claim. */
export function crdConflict(csv: ClusterServiceVersion, lineage: Lineage): string | undefined {
  const owned = new Set(ownedCrdNamesOf(csv));
  for (const rival of lineage.strangers.filter((other) => comesBefore(other, csv))) {
    const shared = ownedCrdNamesOf(rival).find((name) => owned.has(name));
    if (shared) {
      return (
        `conflicting CRD owner in namespace: ${shared} is also owned by ${rival.metadata.name}. ` +
        'Remove one of the two, or set spec.replaces if this is an upgrade.'
      );
    }
  }
  return undefined;
}

// An installed CSV keeps its CRDs. Among those that still wait, the oldest wins.
function comesBefore(rival: ClusterServiceVersion, csv: ClusterServiceVersion): boolean {
  const { phase = 'Pending', reason } = rival.status ?? {};
  if (isRetiring(rival) || reason === 'OwnerConflict') return false;
  const age = ({ metadata }: KubeObject) => `${metadata.creationTimestamp}/${metadata.name}`;
  return phase !== 'Pending' || age(rival) < age(csv);
}
