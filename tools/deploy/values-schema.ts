import type { Installation } from '@olm-ts/run-bundle/olm';
import { ALERT_RULES } from './alerts.ts';
import type { OPERATIONS_DEFAULTS } from './chart-operations.ts';

type ValueName = Exclude<keyof Installation, 'namespace'> | keyof typeof OPERATIONS_DEFAULTS;

const text = { type: 'string' };
const flag = { type: 'boolean' };
const textMap = { type: 'object', additionalProperties: text };
/** A part of a pod, whose fields the API server checks. */
const embedded = { type: 'object' };
const listOf = (items: object) => ({ type: 'array', items });
const only = (properties: Record<string, object>) => ({
  type: 'object',
  additionalProperties: false,
  properties,
});

const VALUES: Record<ValueName, object> = {
  image: text,
  replicas: { type: 'integer', minimum: 0 },
  pull: { enum: ['auto', 'direct', 'node'] },
  allowedRegistries: listOf(text),
  insecureRegistries: listOf(text),
  protectedNamespaces: listOf(text),
  defaultCatalog: flag,
  logLevel: { enum: ['debug', 'info', 'warn', 'error'] },
  resources: only({ requests: embedded, limits: embedded, claims: listOf(embedded) }),
  diskLimit: { ...text, pattern: '^[1-9][0-9]*[MG]i$' },
  nodeSelector: textMap,
  tolerations: listOf(embedded),
  affinity: only({ nodeAffinity: embedded, podAffinity: embedded, podAntiAffinity: embedded }),
  priorityClassName: text,
  podAnnotations: textMap,
  imagePullSecrets: listOf(only({ name: text })),
  args: listOf(text),
  env: listOf(only({ name: text, value: text, valueFrom: embedded })),
  volumes: listOf(embedded),
  volumeMounts: listOf(embedded),
  metricsService: only({ enabled: flag, annotations: textMap }),
  podDisruptionBudget: only({ enabled: flag }),
  podMonitor: only({
    enabled: flag,
    interval: { ...text, pattern: '^([0-9]+(ms|s|m|h))+$' },
    labels: textMap,
  }),
  prometheusRule: only({
    enabled: flag,
    labels: textMap,
    disabledAlerts: listOf({ enum: ALERT_RULES.map(({ alert }) => alert) }),
  }),
};

/** Helm refuses values that do not fit, so a mistyped key is not ignored. */
export const VALUES_SCHEMA = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  // Helm passes `global` to every chart that is another's dependency.
  ...only({ ...VALUES, global: embedded }),
};
