// The hand-over of a running operator between the two APIs. Its record is the one switch: before
// that write nothing has changed, and after it every pass goes on towards the same end.
import type { ClusterExtension } from '@olm-ts/api';
import { namespaceCache } from '@olm-ts/lifecycle/shared';
import * as rules from '@olm-ts/v1-rules';
import { recordOf, saveRecord, type ExtensionContext } from '../extension/context.ts';
import { advanceExtension, setbackOf, type Pass } from '../extension/reconcile.ts';
import type { Known } from '../extension/upkeep.ts';
import { beginHandBack, finishHandBack, subscriptionsOf } from './to-v0.ts';
import { beginTakeOver, csvsOf, finishTakeOver } from './to-v1.ts';

/** Whether a pass over an extension is `convertExtension`'s. */
export function isConverting(
  context: ExtensionContext,
  extension: ClusterExtension,
  record: rules.ExtensionRecord | undefined,
): boolean {
  const { metadata, spec, status } = extension;
  const home = context.cache(namespaceCache).get({ name: spec.namespace });
  if (!home || home.metadata.deletionTimestamp) return false;
  if (record?.handOver) return true;
  const asked = metadata.deletionTimestamp ? undefined : rules.askedConversion(extension);
  if (asked !== 'v1') return asked === 'v0';
  return !record && !status?.install && csvsOf(context, extension).length > 0;
}

/**
 * A pass over an extension that asks for a conversion, or is in one. It has no `Pass` to report if
 * the extension has gone or has been written to, which brings the next.
 */
export async function convertExtension(
  context: ExtensionContext,
  extension: ClusterExtension,
  knowledge: Map<string, Known>,
): Promise<Pass | undefined> {
  const { name, deletionTimestamp } = extension.metadata;
  const asked = rules.askedConversion(extension);
  const record = recordOf(context, name);
  const report = (setback: rules.Setback | undefined, waits: number[] = []): Pass => {
    const seen = { record: undefined, catalogs: context.catalogs.list(), upkeep: undefined };
    return { extension, waits, facts: { ...seen, target: { kind: 'stay' }, setback } };
  };

  try {
    if (record?.handOver === 'v1' && deletionTimestamp) {
      // An extension that is deleted halfway gives back what it took, rather than uninstall it.
      const canReturn = csvsOf(context, extension).some((csv) => !csv.metadata.deletionTimestamp);
      await saveRecord(context, name, { ...record, handOver: canReturn ? 'v0' : undefined });
    } else if (record?.handOver === 'v1') {
      const waits = await finishTakeOver(context, extension, record, knowledge);
      if (waits.length > 0) return report(undefined, waits);
    } else if (record?.handOver === 'v0') await finishHandBack(context, extension, record);
    else if (!record && asked === 'v0') return report(rules.handedOver(extension));
    else if (!record) await beginTakeOver(context, extension);
    else return handBackIfDue(context, extension, knowledge);
    return undefined;
  } catch (error) {
    return report(setbackOf(context, error));
  }
}

/** Until its Subscription is there and may have the operator, the extension looks after it. */
async function handBackIfDue(
  context: ExtensionContext,
  extension: ClusterExtension,
  knowledge: Map<string, Known>,
): Promise<Pass | undefined> {
  const record = recordOf(context, extension.metadata.name);
  if (!record || subscriptionsOf(context, extension).length === 0)
    return advanceExtension(context, extension, knowledge);
  try {
    await beginHandBack(context, extension, record);
    return undefined;
  } catch (error) {
    const setback = new rules.Setback(rules.CONVERSION_REFUSED, setbackOf(context, error).message);
    const pass = await advanceExtension(context, extension, knowledge);
    return { ...pass, facts: { ...pass.facts, setback } };
  }
}
