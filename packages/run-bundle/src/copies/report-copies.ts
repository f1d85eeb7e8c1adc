import { kinds, LABELS, type LabelSelector } from '@olm-ts/api';
import {
  copySettingsOf,
  measureCopies,
  OLM_CONFIG_NAME,
  protectedNamespacesOf,
  type CopyCosts,
  type CopyDetail,
} from '@olm-ts/copied-csv';
import type { KubeClient } from '@olm-ts/kube';

export interface CopiesReport extends CopyCosts {
  /** Whether the cluster's OLMConfig sets `disableCopiedCSVs`. */
  readonly disabled: boolean;
  /** Its `copiedCSVDetail`. */
  readonly detail: CopyDetail | 'Auto';
  /** The detail that applies, if the olm-ts controller has reported one. */
  readonly appliedDetail?: CopyDetail | undefined;
  /** Its `copiedCSVNamespaceSelector`, while that counts. */
  readonly selector?: LabelSelector | undefined;
}

/** A full copy can hold a megabyte. */
const PAGE_SIZE = 100;

/** Reads every copied CSV, on any OLM's cluster, and says what they cost under each setting. */
export async function reportCopies(
  client: KubeClient,
  { signal }: { readonly signal?: AbortSignal } = {},
): Promise<CopiesReport> {
  const type = kinds.ClusterServiceVersion;
  if (!(await client.discover(type.apiVersion, type.kind, { signal }))) {
    const none = await measureCopies([], { originals: [], protectedNamespaces: [] });
    return { ...copySettingsOf(undefined), ...none };
  }
  const [config, originals] = await Promise.all([
    client.get(kinds.OLMConfig, { name: OLM_CONFIG_NAME }, { signal }),
    client.list(type, { labelSelector: `!${LABELS.copiedFrom}`, signal }),
  ]);

  async function* copies() {
    const options = { labelSelector: LABELS.copiedFrom, pageSize: PAGE_SIZE, signal };
    for await (const page of client.pages(type, options)) yield* page;
  }
  const protectedNamespaces = protectedNamespacesOf(config);
  const costs = await measureCopies(copies(), { originals, protectedNamespaces });
  return { ...copySettingsOf(config), appliedDetail: config?.status?.copiedCSVDetail, ...costs };
}
