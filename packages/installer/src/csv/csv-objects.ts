import type { ClusterServiceVersion, KubeObject, Manifest } from '@olm-ts/api';
import { certificateSecret } from '../render/certificate.ts';
import { EMPTY_CLUSTER } from '../render/cluster-view.ts';
import { planComponents, type Install } from '../render/components.ts';
import { serversOf } from '../render/serving.ts';
import { operatorConditionAccess, operatorConditionFor } from './operator-condition.ts';
import { lineageOf } from './replacement.ts';

/**
 * Every object that a CSV will create in `metadata.namespace`, with certificates left empty. Check
 * it with `checkCsv` first. Conversion webhooks are not listed: they are set on existing CRDs.
 */
export function csvObjects(
  csv: ClusterServiceVersion,
  options: Pick<Install, 'group' | 'config' | 'proxy'> = {},
): Manifest[] {
  const install = { ...options, csv, lineage: lineageOf(csv, []) };
  const { supports, workloads, registrations } = planComponents(install, EMPTY_CLUSTER);
  const unissued = { ca: '', certificate: '', key: '' };
  const condition = operatorConditionFor(csv);
  const objects: KubeObject[] = [
    ...serversOf(csv).map(({ secretName }) => certificateSecret(csv, secretName, unissued)),
    ...[...supports, ...workloads, ...registrations].map(({ desired }) => desired),
    condition,
    ...operatorConditionAccess(condition),
  ];
  // As they go over the wire: no undefined fields, and nothing shared between objects.
  return JSON.parse(JSON.stringify(objects)) as Manifest[];
}
