import { apiVersionOf, declaredApis, recordOf, type ClusterServiceVersion } from '@olm-ts/api';
import type { Report } from '../findings.ts';

/** The APIs of the CSV's examples as `<kind> <apiVersion>`, or undefined if they cannot be read. */
export function exampleApis({ metadata }: ClusterServiceVersion): Set<string> | undefined {
  const { 'alm-examples': examples, 'olm.examples': older } = metadata.annotations ?? {};
  try {
    const list = JSON.parse(examples || older || '[]') as unknown[];
    return new Set(list.map(recordOf).map((o) => `${String(o.kind)} ${String(o.apiVersion)}`));
  } catch {
    return undefined;
  }
}

/** The APIs that the CSV owns, in the same form. */
export function ownedApis({ spec }: ClusterServiceVersion): Set<string> {
  return new Set(declaredApis(spec, 'owned').map((api) => `${api.kind} ${apiVersionOf(api)}`));
}

export function checkExamples(csv: ClusterServiceVersion, report: Report): void {
  const examples = exampleApis(csv);
  if (!examples) report('error', 'The alm-examples annotation is not a JSON list. Correct it.');
  const owned = ownedApis(csv);
  for (const api of examples ?? []) {
    if (owned.has(api)) continue;
    report('error', `alm-examples has a ${api}, which the CSV does not own. Own it, or remove it.`);
  }
}
