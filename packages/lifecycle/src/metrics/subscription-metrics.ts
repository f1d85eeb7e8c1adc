import type { Subscription } from '@olm-ts/api';
import type { GaugeDefinition, Labels } from '@olm-ts/controller-kit/metrics';
import { raisedOn } from '@olm-ts/diagnosis';
import { holdOf, isAwaitingApproval, readyOf, updatesStopped } from '@olm-ts/v0-rules';

type Reading = Omit<GaugeDefinition, 'name' | 'help'>;

const LABELS = ['namespace', 'name', 'package'];

export const isReady = (subscription: Subscription) => readyOf(subscription)?.status === 'True';

function labelsOf({ metadata: { namespace, name }, spec }: Subscription): Labels {
  return { namespace, name, package: spec.name };
}

/** What on-call needs to know of each Subscription. */
export function subscriptionGauges(list: () => readonly Subscription[]): GaugeDefinition[] {
  const where = (holds: (subscription: Subscription) => unknown): Reading => ({
    labelNames: LABELS,
    read: () => list().flatMap((each) => (holds(each) ? [[labelsOf(each), 1] as const] : [])),
  });
  const byReason = (
    reasonOf: (subscription: Subscription) => string | undefined,
    valueOf: (subscription: Subscription) => number = () => 1,
  ): Reading => ({
    labelNames: [...LABELS, 'reason'],
    read: () =>
      list().flatMap((each) => {
        const reason = reasonOf(each);
        return reason ? [[{ ...labelsOf(each), reason }, valueOf(each)] as const] : [];
      }),
  });
  return [
    {
      name: 'subscription_ready',
      help: '1 if what the Subscription asks for is running, with the reason of its Ready condition.',
      ...byReason(
        (each) => readyOf(each)?.reason ?? 'Unknown',
        (each) => Number(isReady(each)),
      ),
    },
    {
      name: 'subscription_awaiting_approval',
      help: '1 for each Subscription whose plan waits for approval.',
      ...where(isAwaitingApproval),
    },
    {
      name: 'subscription_upgrade_held',
      help: '1 for each Subscription that is held back from a newer version.',
      ...byReason(holdOf),
    },
    {
      name: 'subscription_deprecated',
      help: '1 for each Subscription to a deprecated package, channel or version.',
      ...where((each) => raisedOn(each, 'Deprecated')),
    },
    {
      name: 'subscription_updates_stopped',
      help: '1 for each installed operator whose catalog is missing or unhealthy.',
      ...byReason((each) => updatesStopped(each)?.reason),
    },
  ];
}
