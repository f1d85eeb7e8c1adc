import { DEFAULT_INSTALLATION, olmManifests } from '@olm-ts/run-bundle/olm';
import type { Deployment } from '@olm-ts/api';

/** The values that only the chart has. The two monitoring kinds need the Prometheus Operator. */
export const OPERATIONS_DEFAULTS = {
  metricsService: { enabled: true, annotations: {} },
  podDisruptionBudget: { enabled: true },
  podMonitor: { enabled: false, interval: '30s', labels: {} },
  prometheusRule: { enabled: false, labels: {}, disabledAlerts: [] },
};

function podSelector(): string {
  const controller = olmManifests({ ...DEFAULT_INSTALLATION, image: '' }).find(
    (object): object is Deployment => object.kind === 'Deployment',
  );
  return JSON.stringify(controller?.spec?.selector.matchLabels);
}

/** Inside `body`, the dot is the group of values that turns the object on. */
function optional(
  values: keyof typeof OPERATIONS_DEFAULTS,
  [apiVersion, kind, name]: readonly [string, string, string],
  body: string,
): string {
  return `{{- with .Values.${values} }}
{{- if .enabled }}
---
apiVersion: ${apiVersion}
kind: ${kind}
metadata:
  name: ${name}
  namespace: "{{ $.Release.Namespace }}"
  labels: {{ toJson (merge (dict "app.kubernetes.io/part-of" "olm-ts" "app.kubernetes.io/name" "${name}") (default dict .labels)) }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:${body}
{{- end }}
{{- end }}
`;
}

/** The objects that watch over the controller and keep it available. */
export function operationsTemplate(): string {
  const selector = podSelector();
  return [
    optional(
      'metricsService',
      ['v1', 'Service', 'olm-metrics'],
      `
  # Headless, because each pod must be scraped by itself: only the leader reports on objects.
  clusterIP: None
  selector: ${selector}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics`,
    ),
    optional(
      'podDisruptionBudget',
      ['policy/v1', 'PodDisruptionBudget', 'olm-operator'],
      `
  # Neither a lone pod nor a broken one blocks a drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: ${selector}`,
    ),
    optional(
      'podMonitor',
      ['monitoring.coreos.com/v1', 'PodMonitor', 'olm-operator'],
      `
  selector:
    matchLabels: ${selector}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ default "${OPERATIONS_DEFAULTS.podMonitor.interval}" .interval | toJson }}
      # Keeps each object's namespace, which the pod's would replace.
      honorLabels: true`,
    ),
    optional(
      'prometheusRule',
      ['monitoring.coreos.com/v1', 'PrometheusRule', 'olm-operator'],
      `
  {{- $disabled := default list .disabledAlerts }}
  groups:
    {{- range ($.Files.Get "alerts.yaml" | fromYaml).groups }}
    - name: {{ .name }}
      rules:
        {{- range .rules }}
        {{- if not (has .alert $disabled) }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
    {{- end }}`,
    ),
  ].join('');
}
