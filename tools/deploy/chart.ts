import { DEFAULT_INSTALLATION, olmManifests, type Installation } from '@olm-ts/run-bundle/olm';
import type { KubeObject } from '@olm-ts/api';
import { ALERT_RULES } from './alerts.ts';
import { OPERATIONS_DEFAULTS, operationsTemplate } from './chart-operations.ts';
import { VALUES_SCHEMA } from './values-schema.ts';
import { removalHook } from './removal-hook.ts';
import { toYaml } from './yaml.ts';

/** Stands in for a value while the objects are built, and becomes a template expression after. */
function placeholder<T = string>(form: 'text' | 'json' | 'items', expression: string): T {
  return `__${form}(${expression})__` as T;
}

const value = <T>(name: string) => placeholder<T>('json', `.Values.${name}`);
const items = <T>(name: string) => [placeholder<T>('items', `.Values.${name}`)];
const joined = (name: string) => [placeholder('text', `join "," .Values.${name}`)];

const TEMPLATE: Installation = {
  namespace: placeholder('text', '.Release.Namespace'),
  image: placeholder('text', 'required "Set image to the controller image." .Values.image'),
  pull: placeholder('text', '.Values.pull'),
  logLevel: placeholder('text', '.Values.logLevel'),
  allowedRegistries: joined('allowedRegistries'),
  insecureRegistries: joined('insecureRegistries'),
  protectedNamespaces: joined('protectedNamespaces'),
  defaultCatalog: true,
  replicas: value('replicas'),
  resources: value('resources'),
  // `helm upgrade --reuse-values` gives a value that the installed chart lacks no default.
  diskLimit: placeholder('text', `.Values.diskLimit | default "${DEFAULT_INSTALLATION.diskLimit}"`),
  nodeSelector: value('nodeSelector'),
  tolerations: items('tolerations'),
  affinity: value('affinity'),
  priorityClassName: value('priorityClassName'),
  podAnnotations: value('podAnnotations'),
  imagePullSecrets: items('imagePullSecrets'),
  args: items('args'),
  env: items('env'),
  volumes: items('volumes'),
  volumeMounts: items('volumeMounts'),
};

/** Deleting these would delete or fail the installed operators. */
const KEPT_KINDS = ['Namespace', 'OperatorGroup', 'OLMConfig', 'CatalogSource'];

function templateOf(object: KubeObject): string {
  const { kind, metadata } = object;
  // Helm makes the release's namespace itself.
  if (kind === 'Namespace' && metadata.name === TEMPLATE.namespace) return '';
  if (metadata.namespace === TEMPLATE.protectedNamespaces[0]) {
    const each = { ...object, metadata: { ...metadata, namespace: placeholder('text', '.') } };
    return `{{- range .Values.protectedNamespaces }}\n${render(each)}{{- end }}\n`;
  }
  if (!KEPT_KINDS.includes(kind)) return render(object);
  const annotations = { 'helm.sh/resource-policy': 'keep' };
  const kept = render({ ...object, metadata: { ...metadata, annotations } });
  return kind === 'CatalogSource' ? `{{- if .Values.defaultCatalog }}\n${kept}{{- end }}\n` : kept;
}

function render(object: KubeObject): string {
  return `---\n${toYaml(object)}`
    .replace(/^( *)- __items\((.*)\)__$/gm, '$1{{- range $2 }}\n$1- {{ toJson . }}\n$1{{- end }}')
    .replace(/__json\((.*)\)__/g, '{{ toJson $1 }}')
    .replace(/'?([^\s']*)__text\((.*)\)__'?/g, '"$1{{ $2 }}"');
}

/** The Helm chart's files, without its CRDs. */
export function chartFiles(version: string): Record<string, string> {
  const { namespace, ...defaults } = DEFAULT_INSTALLATION;
  const description = 'The Operator Lifecycle Manager, in one pod';
  return {
    'Chart.yaml': toYaml({
      apiVersion: 'v2',
      name: 'olm-ts',
      description,
      version,
      appVersion: version,
    }),
    'values.yaml': toYaml({ image: '', ...defaults, ...OPERATIONS_DEFAULTS }),
    'values.schema.json': `${JSON.stringify(VALUES_SCHEMA, null, 2)}\n`,
    'alerts.yaml': toYaml({ groups: [{ name: 'olm', rules: ALERT_RULES }] }),
    'templates/operations.yaml': operationsTemplate(),
    'templates/pre-delete.yaml': render(removalHook(olmManifests(TEMPLATE))),
    'templates/olm.yaml': olmManifests(TEMPLATE).map(templateOf).join(''),
  };
}
