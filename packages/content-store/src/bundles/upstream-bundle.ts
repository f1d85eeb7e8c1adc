import { gunzipSync } from 'node:zlib';
import { kinds, type ObjectName } from '@olm-ts/api';
import {
  bundleFromManifests,
  parseYamlDocuments,
  YamlAllowance,
  type Bundle,
} from '@olm-ts/bundle';
import type { StoreRuntime } from '../source.ts';

/** Upstream names an unpacked bundle by most of a SHA-256 digest. */
const UPSTREAM_NAME = /^[0-9a-f]{63}$/;
const MAX_BUNDLE_BYTES = 64 * 2 ** 20;

/** A bundle as upstream OLM unpacked it, for an install that was still waiting at the takeover. */
export async function readUpstreamBundle(
  { client, signal }: Pick<StoreRuntime, 'client' | 'signal'>,
  stored: ObjectName,
): Promise<Bundle | undefined> {
  if (!UPSTREAM_NAME.test(stored.name)) return undefined;
  const configMap = await client.get(kinds.ConfigMap, stored, { signal });
  if (!configMap) return undefined;
  const { annotations = {} } = configMap.metadata;
  const encoded = annotations['olm.contentEncoding'] === 'gzip+base64';
  const allowance = new YamlAllowance();
  let bytesLeft = MAX_BUNDLE_BYTES;
  // The value is base64 text itself, which the API encodes once more.
  function decode(value: string): string {
    const bytes = gunzipSync(Buffer.from(atob(value), 'base64'), { maxOutputLength: bytesLeft });
    bytesLeft -= bytes.length;
    return bytes.toString();
  }
  const objects = Object.entries((encoded ? configMap.binaryData : configMap.data) ?? {}).flatMap(
    ([file, value]) => parseYamlDocuments(encoded ? decode(value) : value, file, { allowance }),
  );
  const name = annotations['operators.operatorframework.io.bundle.package.v1'] ?? '';
  return bundleFromManifests(objects, { package: name });
}
