import { kinds, type Job, type Pod } from '@olm-ts/api';
import { Informer, nameSelector, onAbort, pause, withinScope } from '@olm-ts/kube';
import { podTrouble, type Trouble } from '../pods/observed-pods.ts';
import { unpackEndOf } from '../pods/unpack-job.ts';
import type { StoreRuntime } from '../source.ts';
import { chunkCache } from './bundle-chunks.ts';

/** Chunks, Jobs and pods arrive by separate watches, so the end may be heard of before its cause. */
const SETTLING_MS = 500;

/** Whoever may create pods and Events in the namespace can make any number that look like the Job's. */
const BOUNDED = { shareOf: () => ({ objects: 20, bytes: 2 ** 20 }), maxPageBytes: 2 ** 22 };

export class UnpackFailedError extends Error {
  override readonly name = 'UnpackFailedError';
  readonly code = 'UNPACK_FAILED';
  readonly retry = 'slowly';
}

/** Waits until `isDone`, or resolves to the reason why the Job will never get there. */
export function awaitUnpack(
  runtime: StoreRuntime,
  { metadata: { name, namespace, uid } }: Job,
  isDone: (pods: readonly Pod[]) => boolean,
  onTrouble: (trouble: Trouble) => void,
): Promise<string | undefined> {
  const { client } = runtime;
  return withinScope(runtime.signal, async ({ signal }) => {
    const jobs = new Informer(client, kinds.Job, {
      namespace,
      fieldSelector: nameSelector(name),
      onError: runtime.errorHandlerFor(kinds.Job),
    });
    const pods = new Informer(client, kinds.Pod, {
      ...BOUNDED,
      namespace,
      labelSelector: `controller-uid=${uid}`,
      onError: runtime.errorHandlerFor(kinds.Pod),
    });
    const refusals = new Informer(client, kinds.Event, {
      ...BOUNDED,
      namespace,
      fieldSelector: `involvedObject.uid=${uid},reason=FailedCreate`,
      onError: runtime.errorHandlerFor(kinds.Event),
    });
    await Promise.all([jobs.start(signal), pods.start(signal), refusals.start(signal)]);

    let wake = (): void => undefined;
    const onChange = () => wake();
    for (const watch of [jobs, pods, refusals, runtime.cache(chunkCache)])
      onAbort(signal, watch.onChange(onChange));
    onAbort(signal, onChange);

    let trouble: Trouble | undefined;
    function observe(): string | undefined {
      const [event] = pods.size === 0 && !trouble ? refusals.list() : [];
      const refusal = event && { cause: event.message ?? 'Its pod was refused.' };
      // A pod is deleted at its Job's deadline, so the last trouble seen is remembered.
      trouble = podTrouble(pods.list()) ?? refusal ?? trouble;
      return unpackEndOf(jobs.get({ name, namespace }), pods.list());
    }

    while (!isDone(pods.list())) {
      signal.throwIfAborted();
      const before = trouble?.cause;
      const end = observe();
      if (end) {
        await pause(SETTLING_MS, signal);
        observe();
        return isDone(pods.list())
          ? undefined
          : [`Nothing was stored, because ${end}.`, trouble?.cause].filter(Boolean).join(' ');
      }
      if (trouble && trouble.cause !== before) onTrouble(trouble);
      await new Promise<void>((resolve) => (wake = resolve));
    }
    return undefined;
  });
}
