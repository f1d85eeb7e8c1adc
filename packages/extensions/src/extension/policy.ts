import { getOrCreate, type CatalogEntry, type ClusterExtension } from '@olm-ts/api';
import { allowanceOf } from '@olm-ts/lifecycle/shared';
import { contentHash } from '@olm-ts/naming';
import {
  approvalReasons,
  describeReasons,
  describeRefusedPackage,
  type EffectivePolicy,
} from '@olm-ts/policy';
import * as rules from '@olm-ts/v1-rules';
import type { ExtensionContext } from './context.ts';
import { requireNamespaces, type Change } from './release.ts';

/** The target of an extension whose package its namespace may not have, if it may not. */
export function refusedTarget(
  context: ExtensionContext,
  { spec }: ClusterExtension,
): rules.Target | undefined {
  const name = spec.source.catalog?.packageName ?? '';
  const allowance = allowanceOf(context, spec.namespace);
  if (!allowance || allowance.allows(name)) return undefined;
  try {
    // A namespace that is not there has no labels to judge by, and its absence is the better cause.
    requireNamespaces(context, [spec.namespace]);
  } catch (error) {
    if (error instanceof rules.Setback) return { kind: 'none', setback: error };
    throw error;
  }
  const message = describeRefusedPackage(`Package ${name}`, spec.namespace, allowance);
  return { kind: 'none', setback: new rules.Setback('PackageNotAllowed', message) };
}

/** An upgrade may wait for days, and a review reads all of the cluster's RBAC. */
const reviewed = new WeakMap<CatalogEntry, Map<string, string>>();

/** Why the upgrade policy wants an upgrade approved. It is empty if that may go ahead. */
export async function reviewUpgrade(
  context: ExtensionContext,
  extension: ClusterExtension,
  { record, offer }: Extract<Change, { offer: rules.Offer }>,
  { requireApprovalFor: triggers }: EffectivePolicy,
): Promise<string> {
  const { entry, from } = offer;
  if (triggers.length === 0 || rules.isApproved(extension, entry)) return '';
  if (!record) return 'a review, and no record of the installed version is left to compare it with';
  const { current } = record;
  const { watchNamespace = '' } = current.config;
  const known = getOrCreate(reviewed, entry, () => new Map<string, string>());
  const key = contentHash([extension.metadata.uid, current.stored, watchNamespace, triggers]);

  const changes = async () => {
    const { compareUpgrade } = await import('@olm-ts/applier/upgrade');
    const { bundle: before } = await context.content.read(extension, record);
    const { bundle: after } = await context.content.fetch(
      extension,
      from.source.metadata.name,
      entry,
    );
    return compareUpgrade(context, ...rules.comparisonOf(record, before, after));
  };
  const upgrade = { name: entry.name, from: current.version, to: entry.version, changes };
  const reasons = known.get(key) ?? describeReasons(await approvalReasons(triggers, upgrade));
  known.set(key, reasons);
  return reasons;
}
