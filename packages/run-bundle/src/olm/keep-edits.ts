import { isDeepStrictEqual } from 'node:util';
import { isRecord, type KubeObject } from '@olm-ts/api';
import { VERSION_LABEL } from './installation.ts';

/** The field managers of `olm install` and `olm migrate`. */
const INSTALLERS = ['olm-ts', 'olm-run'];

/** One place in the manifest for the new settings, that for the old ones, and the live object. */
interface Versions {
  readonly wanted: unknown;
  readonly former: unknown;
  readonly live: unknown;
}

function descend({ wanted, former, live }: Versions, step: (value: unknown) => unknown): Versions {
  return { wanted: step(wanted), former: step(former), live: step(live) };
}

/** `fields` is a tree of `managedFields`: `f:<name>` for a field, `k:<keys>` for a list's item. */
function keep(versions: Versions, fields: unknown): unknown {
  const { wanted, former, live } = versions;
  if (!isRecord(fields)) return wanted;
  const steps = Object.keys(fields);
  if (steps.length === 0) return isDeepStrictEqual(wanted, former) ? (live ?? wanted) : wanted;
  if (Array.isArray(wanted)) {
    const keyed = steps.filter((step) => step.startsWith('k:'));
    return wanted.map((item: unknown) => {
      const step = keyed.find((each) => hasKeys(item, each));
      if (!step) return item;
      const find = (list: unknown): unknown =>
        Array.isArray(list) ? list.find((each) => hasKeys(each, step)) : undefined;
      return keep(descend(versions, find), fields[step]);
    });
  }
  if (!isRecord(wanted)) return wanted;
  return Object.fromEntries(
    Object.keys(wanted).map((name) => {
      const field = descend(versions, (value) => (isRecord(value) ? value[name] : undefined));
      return [name, name === VERSION_LABEL ? field.wanted : keep(field, fields[`f:${name}`])];
    }),
  );
}

/** The manifests leave a port's protocol to its default. */
function hasKeys(item: unknown, step: string): boolean {
  const keys = Object.entries(JSON.parse(step.slice(2)) as object);
  return isRecord(item) && keys.every(([key, value]) => (item[key] ?? value) === value);
}

/** `wanted`, with the values that others gave its fields, except where a new setting changes one. */
export function keepEdits(
  wanted: KubeObject,
  former: KubeObject | undefined,
  live: KubeObject,
): KubeObject {
  return (live.metadata.managedFields ?? [])
    .filter(({ manager = '', fieldsV1 }) => !INSTALLERS.includes(manager) && fieldsV1)
    .reduce(
      (kept, { fieldsV1 }) => keep({ wanted: kept, former, live }, fieldsV1) as KubeObject,
      wanted,
    );
}
