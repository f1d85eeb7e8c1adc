interface AlertRule {
  readonly alert: string;
  readonly expr: string;
  readonly for: string;
  readonly labels: { readonly severity: 'critical' | 'warning' | 'info' };
  readonly annotations: { readonly summary: string; readonly description: string };
}

const OBJECT = '{{ $labels.namespace }}/{{ $labels.name }}';
const EXPLAIN = 'Run "olm-run explain {{ $labels.package }} -n {{ $labels.namespace }}".';

/** Not a label of the alert, or each change of reason would restart its clock. */
const READY_REASON =
  `{{ with printf "subscription_ready{namespace='%s',name='%s'}" $labels.namespace $labels.name | query }}` +
  ': {{ . | first | label "reason" }}{{ end }}';

/** Looks back over a change of leader, which would otherwise restart a clock that runs for a day. */
const lasting = (series: string) =>
  `max by (namespace, name, package) (max_over_time(${series}[5m])) == 1`;

/** Each drops the labels of the controller's pod, so that an alert outlives a restart. */
export const ALERT_RULES: readonly AlertRule[] = [
  {
    alert: 'OlmSubscriptionNotReady',
    expr: 'max by (namespace, name, package) (last_over_time(subscription_ready[2m])) == 0',
    for: '15m',
    labels: { severity: 'warning' },
    annotations: {
      summary: `Subscription ${OBJECT} is not ready${READY_REASON}`,
      description: `What its spec asks for has not run for 15 minutes. ${EXPLAIN}`,
    },
  },
  {
    alert: 'OlmUpgradeAwaitsApproval',
    expr: lasting('subscription_awaiting_approval'),
    for: '1d',
    labels: { severity: 'info' },
    annotations: {
      summary: `Subscription ${OBJECT} has waited a day for approval`,
      description: EXPLAIN,
    },
  },
  {
    alert: 'OlmUpgradeHeld',
    // To stop at the edge of spec.version is what the Subscription asks for.
    expr: lasting('subscription_upgrade_held{reason!="OutsideVersionRange"}'),
    for: '1d',
    labels: { severity: 'warning' },
    annotations: {
      summary: `An upgrade of Subscription ${OBJECT} has been held for a day`,
      description: EXPLAIN,
    },
  },
  {
    alert: 'OlmSubscriptionDeprecated',
    expr: lasting('subscription_deprecated'),
    for: '1h',
    labels: { severity: 'info' },
    annotations: {
      summary: `Subscription ${OBJECT} follows a deprecated package, channel or version`,
      description: EXPLAIN,
    },
  },
  {
    alert: 'OlmUpdatesStopped',
    expr: lasting('subscription_updates_stopped{reason="CatalogSourceMissing"}'),
    for: '1h',
    labels: { severity: 'warning' },
    annotations: {
      summary: `Subscription ${OBJECT} gets no updates, because its CatalogSource is gone`,
      description: 'Create the CatalogSource again, or set spec.source to another.',
    },
  },
  {
    alert: 'OlmCatalogSourceNotReady',
    expr: 'max by (namespace, name) (last_over_time(catalogsource_ready[2m])) == 0',
    for: '15m',
    labels: { severity: 'warning' },
    annotations: {
      summary: `CatalogSource ${OBJECT} is not ready`,
      description:
        'Run "kubectl describe catalogsource {{ $labels.name }} -n {{ $labels.namespace }}".',
    },
  },
  {
    alert: 'OlmControllerAbsent',
    expr: 'absent(olm_leader == 1)',
    for: '5m',
    labels: { severity: 'critical' },
    annotations: {
      summary: 'No OLM controller leads, or none can be scraped',
      description: 'Nothing is installed, upgraded or repaired. Run "olm-run olm status".',
    },
  },
  {
    alert: 'OlmWatchesFailing',
    expr: 'max(olm_stale_caches) > 0',
    for: '10m',
    labels: { severity: 'warning' },
    annotations: {
      summary: 'The OLM controller cannot watch the cluster',
      description: 'It acts on old state. Its log names the kind and the cause.',
    },
  },
];
