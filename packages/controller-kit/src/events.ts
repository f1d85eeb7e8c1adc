import { kinds, referenceTo, timestamp, typeMeta } from '@olm-ts/api';
import type { Runtime } from './runtime.ts';

const MAX_WAITING = 1000;

/** Writes Events one at a time, so that they keep their order and never crowd out real work. */
export function createEventRecorder(
  { client, log, signal }: Pick<Runtime, 'client' | 'log' | 'signal'>,
  component: string,
) {
  let written = Promise.resolve();
  let waiting = 0;

  const eventOn: Runtime['eventOn'] = (object, details) => {
    const now = timestamp(new Date());
    return {
      ...typeMeta(kinds.Event),
      ...details,
      involvedObject: referenceTo(object),
      source: { component },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
  };

  const recordEvent: Runtime['recordEvent'] = (object, details) => {
    if (waiting >= MAX_WAITING) return;
    const { name, namespace = 'default' } = object.metadata;
    const metadata = { name: '', generateName: `${name}.`, namespace };
    const event = { ...eventOn(object, details), metadata };
    waiting += 1;
    written = written.then(async () => {
      await client
        .create(event, { signal })
        .catch((err: unknown) => log.debug({ err, name, namespace }, 'could not record an Event'));
      waiting -= 1;
    });
  };

  return { eventOn, recordEvent, flushed: () => written };
}
