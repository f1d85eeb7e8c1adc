import { kinds, referenceTo, timestamp, typeMeta, type Event, type KubeObject } from '@olm-ts/api';
import type { KubeClient } from '@olm-ts/kube';
import type { EventDetails, Logger } from './runtime.ts';

const MAX_WAITING = 1000;

export function eventOn(
  object: KubeObject,
  details: EventDetails,
  now: Date,
): Omit<Event, 'metadata'> {
  return {
    ...typeMeta(kinds.Event),
    ...details,
    involvedObject: referenceTo(object),
    source: { component: 'operator-lifecycle-manager' },
    firstTimestamp: timestamp(now),
    lastTimestamp: timestamp(now),
    count: 1,
  };
}

/** Writes Events one at a time, so that they keep their order and never crowd out real work. */
export function createEventRecorder(client: KubeClient, log: Logger, signal: AbortSignal) {
  let written = Promise.resolve();
  let waiting = 0;

  function record(object: KubeObject, details: EventDetails): void {
    if (waiting >= MAX_WAITING) return;
    const { name, namespace = 'default' } = object.metadata;
    const metadata = { name: '', generateName: `${name}.`, namespace };
    const event = { ...eventOn(object, details, new Date()), metadata };
    waiting += 1;
    written = written.then(async () => {
      await client
        .create(event, { signal })
        .catch((err: unknown) => log.debug({ err, name, namespace }, 'could not record an Event'));
      waiting -= 1;
    });
  }

  return { record, flushed: () => written };
}
