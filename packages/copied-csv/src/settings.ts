import {
  formatSelector,
  InvalidSelectorError,
  matchesSelector,
  type Condition,
  type OLMConfig,
} from '@olm-ts/api';

/** The only OLMConfig that counts. */
export const OLM_CONFIG_NAME = 'cluster';

/** The annotation of the OLMConfig that tells tenants where copies remain while disabled. */
export const PROTECTED_NAMESPACES_ANNOTATION = 'olm.protectedCopiedCSVNamespaces';

/** What the OLMConfig asks of copies, with the defaults filled in. */
export function copySettingsOf(config: OLMConfig | undefined) {
  const {
    disableCopiedCSVs: disabled = false,
    copiedCSVDetail: detail = 'Auto',
    copiedCSVNamespaceSelector,
  } = config?.spec?.features ?? {};
  return { disabled, detail, selector: disabled ? undefined : copiedCSVNamespaceSelector };
}

/** Why the namespace selector cannot be read, if it cannot. */
export function selectorProblem(config: OLMConfig | undefined): string | undefined {
  try {
    formatSelector(copySettingsOf(config).selector ?? {});
    return undefined;
  } catch (error) {
    if (!(error instanceof InvalidSelectorError)) throw error;
    return `Global operators' copies stay as they are until spec.features.copiedCSVNamespaceSelector is corrected: ${error.message}`;
  }
}

/** Whether a namespace gets the copies of global operators. */
export type NamespaceFilter = (name: string, labels?: Readonly<Record<string, string>>) => boolean;

/** The filter that the namespace selector asks for, if there is one and it can be read. */
export function namespaceFilter(
  config: OLMConfig | undefined,
  protectedNamespaces: readonly string[],
): NamespaceFilter | undefined {
  const { selector } = copySettingsOf(config);
  if (!selector || selectorProblem(config)) return undefined;
  return (name, labels) => protectedNamespaces.includes(name) || matchesSelector(selector, labels);
}

/** The namespaces that `PROTECTED_NAMESPACES_ANNOTATION` lists. */
export function protectedNamespacesOf(config: OLMConfig | undefined): string[] {
  const listed = config?.metadata.annotations?.[PROTECTED_NAMESPACES_ANNOTATION];
  return listed ? listed.split(',') : [];
}

/** Where an operator that serves `targets` has copies. Disabling affects only global operators. */
export function copyTargets(
  targets: 'all' | readonly string[],
  options: { readonly disabled: boolean; readonly protectedNamespaces: readonly string[] },
): 'all' | ReadonlySet<string> {
  if (targets !== 'all') return new Set(targets);
  return options.disabled ? new Set(options.protectedNamespaces) : 'all';
}

/** The OLMConfig's condition. `complete`: global operators have exactly the copies they should. */
export function disabledCopiesCondition(
  disabled: boolean,
  complete: boolean,
): Omit<Condition, 'lastTransitionTime'> {
  const enabled = complete ? 'present across the cluster' : 'at least one copied CSVs is missing';
  const found = complete
    ? 'no unexpected copied CSVs were found for operators'
    : 'at least one unexpected copied CSV was found for an operator';
  return {
    type: 'DisabledCopiedCSVs',
    status: disabled && complete ? 'True' : 'False',
    reason: disabled ? 'CopiedCSVsDisabled' : 'CopiedCSVsEnabled',
    message: disabled
      ? `Copied CSVs are disabled and ${found} installed in AllNamespace mode`
      : `Copied CSVs are enabled and ${enabled}`,
  };
}
