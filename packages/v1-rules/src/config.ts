import {
  FIELD_LIMITS,
  isDnsLabel,
  type ClusterExtension,
  type ClusterServiceVersion,
  type SubscriptionConfig,
} from '@olm-ts/api';
import { checkInstallModes } from '@olm-ts/tenancy';
import { Setback } from './setback.ts';

/** An extension's `spec.config.inline`, once it is checked. */
export interface ExtensionConfig {
  /** Unset is all namespaces. */
  readonly watchNamespace?: string | undefined;
  readonly deploymentConfig?: SubscriptionConfig | undefined;
}

/** What an extension asks for, unchecked. A null is the same as no value. */
export function inlineOf({ spec }: ClusterExtension): Record<string, unknown> {
  return Object.fromEntries(Object.entries(spec.config?.inline ?? {}).filter(([, v]) => v != null));
}

function watchProblem(watched: unknown, csv: ClusterServiceVersion, namespace: string) {
  const supports = (targets: 'all' | string[]) =>
    !checkInstallModes(csv.spec.installModes, namespace, targets);
  const [all, own, other] = [supports('all'), supports([namespace]), supports([`${namespace}-`])];
  if (!all && !own && !other)
    return 'the bundle supports none of the install modes AllNamespaces, SingleNamespace and OwnNamespace. Choose another version, or use a Subscription';
  if (watched === undefined) {
    const choice = other ? 'the namespace to serve' : `"${namespace}"`;
    return all
      ? undefined
      : `required field "watchNamespace" is missing. This operator cannot watch all namespaces: set spec.config.inline.watchNamespace to ${choice}`;
  }
  if (!own && !other)
    return 'unknown field "watchNamespace". This operator can only watch all namespaces: remove it';
  if (typeof watched !== 'string') return 'invalid type for field "watchNamespace": give a string';
  if (!isDnsLabel(watched))
    return 'field "watchNamespace" must match pattern "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", with at most 63 characters';
  if (watched === namespace ? own : other) return undefined;
  const rule = own ? `must be "${namespace}"` : `must be different from "${namespace}"`;
  const mode = own ? 'only its own namespace' : 'any one namespace but its own';
  return `invalid format for field "watchNamespace": invalid value "${watched}": ${rule}, because this operator can watch ${mode}`;
}

/**
 * Checks an extension's configuration against its bundle.
 * @throws Setback that starts with OLM v1's words.
 */
export async function readConfig(
  extension: ClusterExtension,
  csv: ClusterServiceVersion,
): Promise<ExtensionConfig> {
  const inline = inlineOf(extension);
  const { watchNamespace, deploymentConfig, ...unknown } = inline;
  const size = JSON.stringify(inline).length;
  const problems =
    size > FIELD_LIMITS.config
      ? [`it has ${size} characters as JSON, and the limit is ${FIELD_LIMITS.config}`]
      : [
          ...Object.keys(unknown).map((field) => `unknown field ${JSON.stringify(field)}`),
          watchProblem(watchNamespace, csv, extension.spec.namespace) ?? [],
          // The schemas are loaded only for an extension that needs them.
          deploymentConfig === undefined
            ? []
            : (await import('./deployment-config.ts')).deploymentConfigProblems(deploymentConfig),
        ].flat();
  if (problems.length === 0) return inline;
  const message = `invalid ClusterExtension configuration: invalid configuration: ${problems.slice(0, 5).join('; ')}`;
  throw new Setback('InvalidConfiguration', message, { progress: 'InvalidConfiguration' });
}
