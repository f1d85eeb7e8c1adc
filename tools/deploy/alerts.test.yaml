# Run with: promtool test rules tools/deploy/alerts.test.yaml
rule_files:
  - ../../apps/controller/deploy/chart/alerts.yaml
evaluation_interval: 1m

tests:
  - name: a Subscription stays stuck through a new reason and a new leader, then recovers
    interval: 1m
    input_series:
      - series: 'subscription_ready{namespace="team",name="db",package="etcd",reason="InstallPlanRetrying",pod="a"}'
        values: '0x7 stale'
      - series: 'subscription_ready{namespace="team",name="db",package="etcd",reason="InstallPlanFailed",pod="b"}'
        values: '_x9 0x11 stale'
      - series: 'subscription_ready{namespace="team",name="db",package="etcd",reason="InstallSucceeded",pod="b"}'
        values: '_x21 1x10'
      - series: 'subscription_ready{namespace="team",name="other",package="other",reason="InstallSucceeded"}'
        values: '1x30'
    alert_rule_test:
      - eval_time: 14m
        alertname: OlmSubscriptionNotReady
        exp_alerts: []
      - eval_time: 16m
        alertname: OlmSubscriptionNotReady
        exp_alerts:
          - exp_labels: { severity: warning, namespace: team, name: db, package: etcd }
            exp_annotations:
              summary: 'Subscription team/db is not ready: InstallPlanFailed'
              description: 'What its spec asks for has not run for 15 minutes. Run "olm-run explain etcd -n team".'
      - eval_time: 22m
        alertname: OlmSubscriptionNotReady
        exp_alerts: []

  - name: a plan waits for a day, through a new leader
    interval: 1m
    input_series:
      - series: 'subscription_awaiting_approval{namespace="team",name="db",package="etcd",pod="a"}'
        values: '1x600 stale'
      - series: 'subscription_awaiting_approval{namespace="team",name="db",package="etcd",pod="b"}'
        values: '_x603 1x900'
    alert_rule_test:
      - eval_time: 23h
        alertname: OlmUpgradeAwaitsApproval
        exp_alerts: []
      - eval_time: 24h1m
        alertname: OlmUpgradeAwaitsApproval
        exp_alerts:
          - exp_labels: { severity: info, namespace: team, name: db, package: etcd }
            exp_annotations:
              summary: 'Subscription team/db has waited a day for approval'
              description: 'Run "olm-run explain etcd -n team".'

  - name: an upgrade is held, and a pin is no hold
    interval: 1m
    input_series:
      - series: 'subscription_upgrade_held{namespace="team",name="db",package="etcd",reason="Blocked"}'
        values: '1x1500'
      - series: 'subscription_upgrade_held{namespace="team",name="other",package="other",reason="OutsideVersionRange"}'
        values: '1x1500'
    alert_rule_test:
      - eval_time: 23h
        alertname: OlmUpgradeHeld
        exp_alerts: []
      - eval_time: 24h1m
        alertname: OlmUpgradeHeld
        exp_alerts:
          - exp_labels: { severity: warning, namespace: team, name: db, package: etcd }
            exp_annotations:
              summary: 'An upgrade of Subscription team/db has been held for a day'
              description: 'Run "olm-run explain etcd -n team".'

  - name: a package is deprecated
    interval: 1m
    input_series:
      - series: 'subscription_deprecated{namespace="team",name="db",package="etcd"}'
        values: '1x70'
    alert_rule_test:
      - eval_time: 59m
        alertname: OlmSubscriptionDeprecated
        exp_alerts: []
      - eval_time: 61m
        alertname: OlmSubscriptionDeprecated
        exp_alerts:
          - exp_labels: { severity: info, namespace: team, name: db, package: etcd }
            exp_annotations:
              summary: 'Subscription team/db follows a deprecated package, channel or version'
              description: 'Run "olm-run explain etcd -n team".'

  - name: a CatalogSource is gone, and one that is down has its own alert
    interval: 1m
    input_series:
      - series: 'subscription_updates_stopped{namespace="team",name="db",package="etcd",reason="CatalogSourceMissing"}'
        values: '1x70'
      - series: 'subscription_updates_stopped{namespace="team",name="other",package="other",reason="CatalogSourceUnhealthy"}'
        values: '1x70'
    alert_rule_test:
      - eval_time: 59m
        alertname: OlmUpdatesStopped
        exp_alerts: []
      - eval_time: 61m
        alertname: OlmUpdatesStopped
        exp_alerts:
          - exp_labels: { severity: warning, namespace: team, name: db, package: etcd }
            exp_annotations:
              summary: 'Subscription team/db gets no updates, because its CatalogSource is gone'
              description: 'Create the CatalogSource again, or set spec.source to another.'

  - name: a catalog is down
    interval: 1m
    input_series:
      - series: 'catalogsource_ready{namespace="olm",name="hub"}'
        values: '0x20'
      - series: 'catalogsource_ready{namespace="olm",name="brief"}'
        values: '0x5 1x15'
    alert_rule_test:
      - eval_time: 14m
        alertname: OlmCatalogSourceNotReady
        exp_alerts: []
      - eval_time: 16m
        alertname: OlmCatalogSourceNotReady
        exp_alerts:
          - exp_labels: { severity: warning, namespace: olm, name: hub }
            exp_annotations:
              summary: 'CatalogSource olm/hub is not ready'
              description: 'Run "kubectl describe catalogsource hub -n olm".'

  - name: the leader goes, and the standby does not take over
    interval: 1m
    input_series:
      - series: 'olm_leader{pod="a"}'
        values: '1x10 stale'
      - series: 'olm_leader{pod="b"}'
        values: '0x20'
    alert_rule_test:
      - eval_time: 10m
        alertname: OlmControllerAbsent
        exp_alerts: []
      - eval_time: 17m
        alertname: OlmControllerAbsent
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: 'No OLM controller leads, or none can be scraped'
              description: 'Nothing is installed, upgraded or repaired. Run "olm-run olm status".'

  - name: watches fail
    interval: 1m
    input_series:
      - series: 'olm_stale_caches{pod="a"}'
        values: '0 3 0 2x15'
    alert_rule_test:
      - eval_time: 12m
        alertname: OlmWatchesFailing
        exp_alerts: []
      - eval_time: 14m
        alertname: OlmWatchesFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 'The OLM controller cannot watch the cluster'
              description: 'It acts on old state. Its log names the kind and the cause.'
