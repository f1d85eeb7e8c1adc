import { keepDroppedFields } from '../crd-safety/kept-fields.ts';
import * as v from './versions.ts';

/** A third of what etcd takes, which leaves room for the fields that later upgrades keep. */
const MAX_CRD_BYTES = 512 * 1024;

function shareInto(wanted: v.Crd, targets: readonly v.CrdVersion[], sources = targets) {
  const shared: Record<string, string[]> = {};
  const crd = v.mapVersions(wanted, (version) => {
    if (!targets.includes(version)) return version;
    let schema = v.schemaOf(version);
    for (const source of sources.filter((each) => each !== version)) {
      const from = v.schemaOf(source);
      // A version that takes any field would otherwise switch off the others' checks for typos.
      const named = keepDroppedFields(from, schema).kept.filter((path) => !path.endsWith('*'));
      if (named.length === 0) continue;
      (shared[version.name] ??= []).push(...named);
      schema = keepDroppedFields(from, schema, new Set(named)).schema;
    }
    return v.withSchema(version, schema);
  });
  return { crd, shared };
}

/**
 * Gives each served version the fields that the others name. Without a converter the server only
 * relabels objects, so a write through one version would be accepted and lose what another lacks.
 */
export function withSharedFields(wanted: v.Crd) {
  const inUse = wanted.spec.versions.filter(({ served, storage }) => served || storage);
  const all = shareInto(wanted, inUse);
  if (Object.keys(all.shared).length === 0 || JSON.stringify(all.crd).length <= MAX_CRD_BYTES)
    return all;
  const stored = inUse.filter(({ storage }) => storage);
  return shareInto(wanted, stored, inUse);
}
