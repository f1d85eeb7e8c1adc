import {
  ANNOTATIONS,
  keyOf,
  MANAGED,
  parseKey,
  type CustomResourceDefinition,
  type ObjectName,
} from '@olm-ts/api';
import { installedAlongsideKey } from '@olm-ts/naming';
import type { CrdWrite } from './decision.ts';
import { CRD_STATE } from './state.ts';

const isOwnerRecord = (key: string) => key.startsWith(ANNOTATIONS.installedAlongsidePrefix);

/** The installs that a CRD's `installed-alongside` records name, whether or not they still exist. */
export function recordedOwners({ metadata }: CustomResourceDefinition): ObjectName[] {
  return Object.entries(metadata.annotations ?? {})
    .filter(([key]) => isOwnerRecord(key))
    .map(([, value]) => parseKey(value));
}

/** A CRD with that spec and a record of each live owner. It never gets an owner reference. */
export function placeCrd(
  { live, wanted, owner, others }: CrdWrite,
  spec: CustomResourceDefinition['spec'],
): CustomResourceDefinition {
  const { [CRD_STATE]: forged, ...shipped } = wanted.metadata.annotations ?? {};
  const annotations = Object.entries({ ...live?.metadata.annotations, ...shipped });
  const records = [...others, ...(owner ? [owner] : [])].map(
    (each) => [installedAlongsideKey(each), keyOf(each)] as const,
  );
  return {
    apiVersion: wanted.apiVersion,
    kind: wanted.kind,
    metadata: {
      ...live?.metadata,
      name: wanted.metadata.name,
      labels: { ...live?.metadata.labels, ...wanted.metadata.labels, ...MANAGED },
      annotations: Object.fromEntries([
        ...annotations.filter(([key]) => !isOwnerRecord(key)),
        ...records,
      ]),
    },
    spec,
    ...(live && { status: live.status }),
  };
}
