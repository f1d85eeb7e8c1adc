import { gvkOf, isRecord, parseJson, type KubeObject } from '@olm-ts/api';
import { isSameJson } from '../writes.ts';
import type { OtherVersion, Resource } from './resource.ts';

/** Holds a spec as the version in its name had it, while the object is in one that cannot say all of it. */
const keptAs = (version: string) => `olm-ts.dev/spec.${version}`;

/** `kept`, with the changes that lead from `before` to `after`. */
function withChanges(kept: unknown, before: unknown, after: unknown): unknown {
  if (isSameJson(before, after)) return kept;
  if (!isRecord(kept) || !isRecord(before) || !isRecord(after)) return after;
  const fields = Object.keys({ ...kept, ...after });
  return Object.fromEntries(
    fields.map((name) => [name, withChanges(kept[name], before[name], after[name])]),
  );
}

function versionOf(resource: Resource, name: string): OtherVersion<unknown, unknown> {
  const same = (spec: unknown) => spec;
  if (name === resource.version) return { spec: resource.spec, toCurrent: same, fromCurrent: same };
  const other = resource.otherVersions[name];
  if (!other) throw new Error(`${resource.kind} has no version ${name}. Add it with withVersion.`);
  return other;
}

/** Gives an object in another version. What that cannot hold travels in an annotation, and comes back. */
export function convert<T extends KubeObject & { spec?: unknown }>(
  resource: Resource,
  object: T,
  apiVersion: string,
): T {
  const [from, to] = [gvkOf(object).version, gvkOf({ apiVersion, kind: object.kind }).version];
  if (from === to || object.spec === undefined) return { ...object, apiVersion };
  const [source, target] = [versionOf(resource, from), versionOf(resource, to)];
  const forth = (spec: unknown) => target.fromCurrent(source.toCurrent(structuredClone(spec)));
  const back = (spec: unknown) => source.fromCurrent(target.toCurrent(structuredClone(spec)));

  const {
    [keptAs(to)]: keptText = '',
    [keptAs(from)]: stale,
    ...others
  } = object.metadata.annotations ?? {};
  // Anyone who writes the object can write the annotation, so it passes the schema or is dropped.
  const kept = target.spec.safeParse(parseJson(keptText) ?? null).data;
  const plain = forth(object.spec);
  const spec = kept === undefined ? plain : withChanges(kept, forth(back(kept)), plain);
  const isWhole = isSameJson(back(spec), object.spec);
  const annotations = {
    ...others,
    ...(!isWhole && { [keptAs(from)]: JSON.stringify(object.spec) }),
  };
  return { ...object, apiVersion, metadata: { ...object.metadata, annotations }, spec };
}
