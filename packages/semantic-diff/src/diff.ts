import { asStored } from './as-stored.ts';
import { compare, type Difference } from './compare.ts';
import { isWithin } from './paths.ts';
import { rootField } from './schema.ts';
import { CA_INJECTION } from './server-behaviour.ts';
import { fieldValue } from './values.ts';

// The base64 of a newline, which kubebuilder's manifests hold until a CA is injected.
const CA_PLACEHOLDER = 'Cg==';

/** The options of `diff`. */
export interface DiffOptions {
  /** Paths, spelt as in a `Difference`, at and below which anything is accepted. */
  readonly ignore?: readonly string[];
}

/**
 * Lists the places where `live` does not satisfy `desired`; none means that no write is needed.
 * Both are objects as they go over the wire. `status` and the server's own metadata are left out.
 * The differences of a Secret hold its values, so log only their paths.
 */
export function diff(
  desired: object,
  live: object,
  { ignore = [] }: DiffOptions = {},
): Difference[] {
  const { apiVersion, kind } = { ...live, ...desired } as Record<string, string | undefined>;
  const versionAndKind = `${apiVersion}/${kind}`;
  const wanted = { apiVersion, kind, ...asStored(desired, live, versionAndKind) };
  const found = { apiVersion, kind, ...live, status: undefined };

  const ignored = [...ignore];
  // The rules of an aggregated role are the controller manager's to write.
  if (kind === 'ClusterRole' && fieldValue(desired, 'aggregationRule')) ignored.push('rules');
  const injected = injectsCa(desired);
  return compare(wanted, found, rootField(versionAndKind)).filter(
    ({ path, desired: value }) =>
      !ignored.some((ancestor) => isWithin(path, ancestor)) &&
      !(path.endsWith('.caBundle') && (injected || value === CA_PLACEHOLDER)),
  );
}

function injectsCa(object: object): boolean {
  const annotations = fieldValue(fieldValue(object, 'metadata'), 'annotations') ?? {};
  return Object.keys(annotations).some((name) => CA_INJECTION.test(name));
}
