import { isRecord } from '@olm-ts/api';
import { fieldValue, type JsonObject } from './values.ts';

const SERVER_METADATA = [
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'generation',
  'managedFields',
  'resourceVersion',
  'selfLink',
  'uid',
];

/** `desired` without what the server would not take from it. */
export function asStored(desired: object, live: object, versionAndKind: string): JsonObject {
  const stored: Record<string, unknown> = { ...desired, status: undefined };
  if (isRecord(stored.metadata)) {
    const metadata = { ...stored.metadata };
    for (const name of SERVER_METADATA) delete metadata[name];
    // A cluster-scoped object loses the namespace that it was given.
    if (!fieldValue(fieldValue(live, 'metadata'), 'namespace')) delete metadata.namespace;
    stored.metadata = metadata;
  }
  if (versionAndKind === 'v1/Secret' && !fieldValue(live, 'stringData')) {
    const texts = Object.entries(stored.stringData ?? {}) as [string, string | undefined][];
    const encoded = texts.map(
      ([key, text]) => [key, Buffer.from(text ?? '').toString('base64')] as const,
    );
    stored.data = { ...(stored.data ?? {}), ...Object.fromEntries(encoded) };
    delete stored.stringData;
  }
  return stored;
}
