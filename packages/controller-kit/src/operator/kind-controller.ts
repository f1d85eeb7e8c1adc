import { keyOf, parseKey, type KubeObject } from '@olm-ts/api';
import { ignoring, isNotFound, retryOf, toError } from '@olm-ts/kube';
import type { Controller, Reconcile } from '../controller.ts';
import type { Runtime } from '../runtime.ts';
import { ownersOf, watch } from '../watches.ts';
import { setFinalizer, writeStatus } from '../writes.ts';
import { cacheFor, type ControllerCaches } from './caches.ts';
import { createContext, type WithStatus } from './context.ts';
import { resourceNameOf, type KindController } from './definition.ts';
import { isResource, problemIn } from './resource.ts';

const MAX_MESSAGE = 1000;

/** Turns what an operator declares for a kind into a controller for the manager. */
export function controllerOf(
  declared: KindController,
  operator: string,
  caches: ControllerCaches,
): Controller {
  const type = declared.for;
  const finalizer = `${operator}.olm-ts.dev/finalizer`;
  /** Our own write of a status must not wake us: a failure would be retried with no pause. */
  const writingStatus = new Set<string>();
  const isNews = (current?: KubeObject, previous?: KubeObject) =>
    !current ||
    !previous ||
    !writingStatus.has(keyOf(current.metadata)) ||
    essentialsOf(current) !== essentialsOf(previous);

  async function reconcile(runtime: Runtime, cached: WithStatus): ReturnType<Reconcile> {
    const isGoing = cached.metadata.deletionTimestamp !== undefined;
    if (isGoing && !cached.metadata.finalizers?.includes(finalizer)) return;
    const hold = (object: KubeObject, held: boolean) =>
      setFinalizer(runtime, type, object, finalizer, held);
    // A release that no longer finalizes still lets go of what an earlier one held.
    const object = isGoing ? cached : await hold(cached, declared.finalize !== undefined);
    const { context, status, hasSet, setsStatus } = createContext(
      runtime,
      operator,
      caches,
      object,
    );
    const copy = structuredClone(object);

    async function report(): Promise<void> {
      if (!isResource(type)) {
        if (setsStatus())
          throw new Error(
            `The status of a ${type.kind} is not this operator's. Record an Event instead.`,
          );
        return;
      }
      const key = keyOf(object.metadata);
      writingStatus.add(key);
      await writeStatus<WithStatus>(runtime, object, status())
        .catch(ignoring(isNotFound))
        .finally(() => writingStatus.delete(key));
    }

    let result: Awaited<ReturnType<Reconcile>> = undefined;
    try {
      if (isGoing) {
        await declared.finalize?.(copy, context);
      } else {
        const problem = isResource(type) && 'spec' in copy && type.spec.safeParse(copy.spec).error;
        if (problem) context.setCondition('Ready', false, 'InvalidSpec', problemIn(problem));
        else result = await declared.reconcile(copy, context);
      }
    } catch (error) {
      if (isResource(type) && !runtime.signal.aborted && retryOf(error) !== 'after-reread') {
        const message = toError(error).message.slice(0, MAX_MESSAGE);
        context.setCondition(
          'Ready',
          false,
          isGoing ? 'FinalizeFailed' : 'ReconcileFailed',
          message,
        );
        await report().catch((err: unknown) =>
          runtime.log.warn({ err }, 'could not report a failure'),
        );
      }
      throw error;
    }
    if (isGoing) return void (await hold(object, false).catch(ignoring(isNotFound)));
    if (isResource(type) && !hasSet('Ready')) context.setCondition('Ready', true, 'Reconciled');
    await report();
    return result;
  }

  return {
    name: resourceNameOf(type),
    concurrency: declared.concurrency ?? 4,
    setUp(runtime) {
      const primaries = [...caches.primary.values()];
      const referring = (place: number, { metadata }: KubeObject) =>
        primaries.map((cache) =>
          runtime
            .cache(cache)
            .byIndex(String(place), keyOf(type.namespaced ? metadata : { name: metadata.name })),
        );
      return {
        watches: [
          watch(primaries, (object) => object, isNews),
          ...caches.owned.map(({ caches }) =>
            watch([...caches.values()], (object) => ownersOf(object, type)),
          ),
          ...caches.watched.map(({ watched, caches }, place) =>
            watch([...caches.values()], (object) =>
              'named' in watched ? referring(place, object) : watched.map(object),
            ),
          ),
        ],
        async reconcile(key) {
          const name = parseKey(key);
          const cache = cacheFor(caches.primary, name.namespace);
          const object = cache && runtime.cache(cache).get(name);
          if (object) return reconcile(runtime, object);
        },
      };
    },
  };
}

/** All of a custom object that a write of its status leaves as it is. */
function essentialsOf({ metadata: { resourceVersion, ...metadata } }: KubeObject): string {
  return JSON.stringify(metadata);
}
