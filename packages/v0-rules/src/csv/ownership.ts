import {
  kinds,
  ownedCrdNamesOf,
  type ClusterServiceVersion,
  type KubeObject,
  type Metadata,
  type ObjectName,
} from '@olm-ts/api';
import { belongsTo, ownersOf, type Lineage, type OwnerName } from '@olm-ts/installer';
import { isRetiring } from '@olm-ts/resolver';

const CSV = kinds.ClusterServiceVersion.kind;

/** The CSVs that an object's owner references and owner labels name. */
export function owningCsvs(metadata: Metadata): OwnerName[] {
  return ownersOf(metadata, CSV);
}

/** Whether an object names the CSV `csv` as its owner. */
export function isOwnedBy(object: KubeObject, { name, namespace = '' }: ObjectName): boolean {
  return belongsTo(object, { kind: CSV, name, namespace });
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
