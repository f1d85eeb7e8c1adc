import type { Condition, OLMConfig } from '@olm-ts/api';

/** The only OLMConfig that counts. */
export const OLM_CONFIG_NAME = 'cluster';

/** The annotation of the OLMConfig that tells tenants where copies remain while disabled. */
export const PROTECTED_NAMESPACES_ANNOTATION = 'olm.protectedCopiedCSVNamespaces';

/** What the OLMConfig asks of copies, with the defaults filled in. */
export function copySettingsOf(config: OLMConfig | undefined) {
  const { disableCopiedCSVs = false, copiedCSVDetail = 'Console' } = config?.spec?.features ?? {};
  return { disabled: disableCopiedCSVs, detail: copiedCSVDetail };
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
