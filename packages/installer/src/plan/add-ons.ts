import {
  gvkOf,
  isConditionTrue,
  recordOf,
  type CustomResourceDefinition,
  type GroupVersionKind,
  type KubeObject,
  type Property,
} from '@olm-ts/api';

export const CONSOLE_KINDS = ['CLIDownload', 'Link', 'Plugin', 'QuickStart', 'YAMLSample'].map(
  (kind) => `Console${kind}`,
);
const ADD_ON_KINDS = new Set(['ServiceMonitor', 'PodMonitor', 'PrometheusRule', ...CONSOLE_KINDS]);
const OPTIONAL_MANIFESTS = 'olm.manifests.optional';
const SHOWN = 5;

/** Whether an object only serves monitoring or a console, so that its operator runs without it. */
export const isAddOn = ({ kind }: { readonly kind: string }): boolean => ADD_ON_KINDS.has(kind);

/** Whether the bundle's `olm.manifests.optional` property lists an object. */
export function isOptional(object: KubeObject, properties: readonly Property[]): boolean {
  const { group, kind } = gvkOf(object);
  const { name } = object.metadata;
  return properties
    .filter(({ type }) => type === OPTIONAL_MANIFESTS)
    .flatMap(({ value }) => recordOf(value).manifests)
    .map(recordOf)
    .some((each) => (each.group ?? '') === group && each.kind === kind && each.name === name);
}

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
