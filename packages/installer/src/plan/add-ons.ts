import { isConditionTrue, type CustomResourceDefinition, type GroupVersionKind } from '@olm-ts/api';

export { isOptional } from '@olm-ts/bundle/properties';

export const CONSOLE_KINDS = ['CLIDownload', 'Link', 'Plugin', 'QuickStart', 'YAMLSample'].map(
  (kind) => `Console${kind}`,
);
const ADD_ON_KINDS = new Set(['ServiceMonitor', 'PodMonitor', 'PrometheusRule', ...CONSOLE_KINDS]);
const SHOWN = 5;

/** Whether an object only serves monitoring or a console, so that its operator runs without it. */
export const isAddOn = ({ kind }: { readonly kind: string }): boolean => ADD_ON_KINDS.has(kind);

/** Whether a CRD is established, and serves that version of that kind. */
export function servesKind(
  { spec, status }: CustomResourceDefinition,
  { group, version, kind }: GroupVersionKind,
): boolean {
  return (
    spec.group === group &&
    spec.names.kind === kind &&
    spec.versions.some(({ name, served }) => served && name === version) &&
    isConditionTrue(status?.conditions, 'Established')
  );
}

/** A sentence that names the objects that an install went without, and the APIs that they need. */
export function describeSkipped(skipped: readonly (GroupVersionKind & { name: string })[]): string {
  const list = (all: string[]) =>
    all.slice(0, SHOWN).join(', ') + (all.length > SHOWN ? ` and ${all.length - SHOWN} more` : '');
  const objects = skipped.map(({ kind, name }) => `${kind} ${name}`);
  const apis = [...new Set(skipped.map(({ group, version }) => `${group}/${version}`))];
  return `Installed without ${list(objects)}, because the cluster did not serve ${list(apis)}.`;
}
