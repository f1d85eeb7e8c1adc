import type { OperatorGroup } from '@olm-ts/api';

export type InstallGroup =
  | { readonly group: OperatorGroup; readonly cause?: undefined }
  | { readonly group?: undefined; readonly cause: string };

/** The group whose rights a namespace's plans run with, or why they cannot run, in OLM's words. */
export function groupToInstallUnder(groupsInNamespace: readonly OperatorGroup[]): InstallGroup {
  const [group, ...others] = groupsInNamespace;
  if (!group) return { cause: 'no operator group found that is managing this namespace' };
  if (others.length > 0) {
    return {
      cause: `more than one operator group(s) are managing this namespace count=${groupsInNamespace.length}`,
    };
  }
  const account = group.spec?.serviceAccountName;
  if (account && group.status?.serviceAccountRef?.name !== account) {
    return {
      cause: `please make sure the service account exists. sa=${account} operatorgroup=${group.metadata.namespace}/${group.metadata.name}`,
    };
  }
  return { group };
}
