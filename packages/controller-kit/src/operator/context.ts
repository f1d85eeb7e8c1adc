import {
  datedConditions,
  ownerReferenceTo,
  typeMeta,
  type Condition,
  type KubeObject,
  type Metadata,
  type OwnerReference,
  type ResourceType,
} from '@olm-ts/api';
import { ensureObject } from '@olm-ts/kube';
import type { Runtime } from '../runtime.ts';
import { deleteEach } from '../writes.ts';
import { cacheFor, OWNER_LABEL, type ControllerCaches } from './caches.ts';
import type { Context, Owned } from './definition.ts';

export type WithStatus = KubeObject & { status?: { conditions?: Condition[] } };

/** The owner reference of an object's one controller. The object goes when its owner does. */
export function controllerReferenceTo(owner: KubeObject): OwnerReference {
  return { ...ownerReferenceTo(owner), controller: true, blockOwnerDeletion: true };
}

/** The context of one reconcile, and the status that it asks for. */
export function createContext(
  runtime: Runtime,
  operator: string,
  { owned }: ControllerCaches,
  owner: WithStatus,
) {
  const { client, log, signal } = runtime;
  const { name, namespace, uid, generation } = owner.metadata;
  const conditions = new Map<string, Omit<Condition, 'lastTransitionTime'>>();
  const fields = {};
  const isControlled = ({ metadata }: KubeObject) =>
    metadata.ownerReferences?.some((each) => each.controller && each.uid === uid) ?? false;

  function locate(type: ResourceType, given: Partial<Metadata> = {}) {
    const { caches } =
      owned.find(
        (each) => each.type.apiVersion === type.apiVersion && each.type.kind === type.kind,
      ) ?? {};
    if (!caches)
      throw new Error(`Add ${type.kind} to \`owns\` in the controller for ${owner.kind}.`);
    const metadata = {
      ...given,
      name: given.name ?? name,
      namespace: given.namespace ?? namespace,
    };
    // The garbage collector would take the owner for gone, and delete the object.
    if (namespace && metadata.namespace !== namespace) {
      throw new Error(
        `${owner.kind} ${namespace}/${name} cannot own a ${type.kind} in namespace ${metadata.namespace}. ` +
          'Write it with the client, and delete it in finalize.',
      );
    }
    const cache = cacheFor(caches, namespace);
    return { metadata, live: cache && runtime.cache(cache).get(metadata) };
  }

  const context: Context<WithStatus> = {
    client,
    log,
    signal,
    async ensure<U extends KubeObject>(type: ResourceType<U>, object: Owned<U>) {
      const { metadata, live } = locate(type, object.metadata);
      const labels = { ...metadata.labels, [OWNER_LABEL]: operator };
      const ownerReferences = [...(metadata.ownerReferences ?? []), controllerReferenceTo(owner)];
      const desired = {
        ...object,
        ...typeMeta(type),
        metadata: { ...metadata, labels, ownerReferences },
      };
      const options = { live: live as U | undefined, mayAdopt: isControlled, signal };
      return structuredClone(
        (await ensureObject(client, type, desired as KubeObject as U, options)).object,
      );
    },
    async remove(type, given) {
      const { live } = locate(type, given);
      if (live && isControlled(live) && !live.metadata.deletionTimestamp)
        await deleteEach(runtime, type, [live]);
    },
    setStatus: (more) => void Object.assign(fields, more),
    setCondition(type, holds, reason, message = '') {
      const status = holds === 'Unknown' ? holds : holds ? 'True' : 'False';
      conditions.set(type, { type, status, reason, message, observedGeneration: generation });
    },
    recordEvent: (reason, message, type = 'Normal') =>
      runtime.recordEvent(owner, { type, reason, message }),
  };

  /** Conditions that were not set this time stay, and all keep their places. */
  function status() {
    const previous = owner.status?.conditions ?? [];
    const all = [...previous, ...datedConditions([...conditions.values()], previous, new Date())];
    const latest = new Map(all.map((condition) => [condition.type, condition]));
    return { ...owner.status, ...fields, conditions: [...latest.values()] };
  }

  return {
    context,
    status,
    hasSet: (type: string) => conditions.has(type),
    setsStatus: () => conditions.size + Object.keys(fields).length > 0,
  };
}
