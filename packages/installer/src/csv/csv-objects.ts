import type { ClusterServiceVersion, LabelSelector, Manifest, OperatorGroup } from '@olm-ts/api';
import { selectorOf, targetLabel } from '@olm-ts/tenancy';
import { csvOwner } from '../owner.ts';
import { renderComponents } from '../render/components.ts';
import type { Install } from '../render/install.ts';
import { operatorConditionAccess, operatorConditionFor } from './operator-condition.ts';

/** What shapes a CSV's objects, besides the CSV. */
export interface CsvOptions extends Pick<Install, 'config' | 'proxy'> {
  readonly group?: OperatorGroup | undefined;
}

function namespaceSelectorOf(group: OperatorGroup | undefined): LabelSelector | undefined {
  if (!group?.spec?.targetNamespaces?.length) return group && selectorOf(group);
  return { matchLabels: { [targetLabel(group)]: '' } };
}

/** The install that a CSV owns itself, were it alone in its namespace. */
export function csvInstall(
  csv: ClusterServiceVersion,
  { group, config, proxy }: CsvOptions = {},
): Install {
  const env = [{ name: 'OPERATOR_CONDITION_NAME', value: csv.metadata.name }];
  const settings = { env, config, proxy, namespaceSelector: namespaceSelectorOf(group) };
  const webhookDelegation = group?.spec?.serviceAccountName ? 'tried' : 'kept';
  return {
    csv,
    owner: csvOwner(csv),
    predecessors: [],
    rivals: [],
    webhookDelegation,
    ...settings,
  };
}

/**
 * Every object that a CSV will create in `metadata.namespace`, with certificates left empty. Check
 * it with `checkCsv` first. Conversion webhooks are not listed: they are set on existing CRDs.
 */
export function csvObjects(csv: ClusterServiceVersion, options: CsvOptions = {}): Manifest[] {
  const condition = operatorConditionFor(csv);
  const objects = [
    ...renderComponents(csvInstall(csv, options)),
    condition,
    ...operatorConditionAccess(condition),
  ];
  // As they go over the wire: no undefined fields, and nothing shared between objects.
  return JSON.parse(JSON.stringify(objects)) as Manifest[];
}
