import { isDeepStrictEqual } from 'node:util';
import { kinds, type KubeObject, type Manifest, type Service } from '@olm-ts/api';
import { isKind } from './bundle-objects.ts';

type Fixed = (object: Manifest, live: Manifest) => unknown;

const content: Fixed = ({ immutable, data = {}, binaryData = {} }, live) =>
  live.immutable && [immutable, data, binaryData];
const role: Fixed = ({ roleRef }) => {
  const { kind, name } = (roleRef ?? {}) as { kind?: string; name?: string };
  return [kind, name];
};

/** By kind, what the server lets no update change. */
const FIXED: Readonly<Record<string, Fixed>> = {
  ClusterRoleBinding: role,
  ConfigMap: content,
  PriorityClass: ({ value = 0, preemptionPolicy = 'PreemptLowerPriority' }) => [
    value,
    preemptionPolicy,
  ],
  RoleBinding: role,
  Secret: (secret, live) => [secret.type ?? 'Opaque', content(secret, live)],
};

function changesAddress({ spec: next }: Service, { spec: live }: Service): boolean {
  if (!live?.clusterIP || next?.type === 'ExternalName') return false;
  // An address that is left out is kept, and so is the lack of one.
  return next?.clusterIP ? next.clusterIP !== live.clusterIP : live.clusterIP === 'None';
}

/** Whether `live` can only become `next` by being deleted and created again. */
export function changesImmutableField(next: Manifest, live: Manifest): boolean {
  if (isKind(next, kinds.Service) && isKind(live, kinds.Service)) return changesAddress(next, live);
  const fixed = FIXED[live.kind];
  return fixed !== undefined && !isDeepStrictEqual(fixed(next, live), fixed(live, live));
}

/** An object without what its live namesake still holds, so that a dry run can try to create it. */
export function withoutExclusiveClaims(object: KubeObject): KubeObject {
  if (object.kind === 'PriorityClass') return { ...object, globalDefault: false } as Manifest;
  if (!isKind(object, kinds.Service)) return object;
  const ports = object.spec?.ports?.map(({ nodePort, ...port }) => port);
  return { ...object, spec: { ...object.spec, ports, healthCheckNodePort: undefined } } as Service;
}
