import { getOrCreate } from '@olm-ts/api';
import type { RegistryRule } from '@olm-ts/oci';

type Mirror = RegistryRule['mirrors'][number];

/** An entry of the OLMConfig's `registryMirrors`, or of one of OpenShift's mirror sets. */
export interface MirrorEntry {
  readonly source: string;
  readonly mirrors?: readonly string[] | undefined;
  readonly mirrorSourcePolicy?: string | undefined;
  readonly serves?: Mirror['serves'];
}

/** One rule for each source. Lists for the same source are merged, each keeping its order if it can. */
export function registryRulesOf(entries: readonly MirrorEntry[]): RegistryRule[] {
  const rules = new Map<string, { prefix: string; mirrors: Mirror[]; blocked: boolean }>();
  for (const { source, mirrors = [], mirrorSourcePolicy, serves } of entries) {
    const rule = getOrCreate(rules, source, () => ({
      prefix: source,
      mirrors: [],
      blocked: false,
    }));
    rule.blocked ||= mirrorSourcePolicy === 'NeverContactSource';
    let before = rule.mirrors.length;
    for (const location of mirrors.toReversed()) {
      const at = rule.mirrors.findIndex((it) => it.location === location && it.serves === serves);
      if (at < 0) rule.mirrors.splice(before, 0, { location, serves });
      else before = at;
    }
  }
  return [...rules.values()];
}
