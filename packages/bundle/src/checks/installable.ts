import {
  deploymentsOf,
  OLM_GROUP,
  ownedCrdNamesOf,
  permissionsOf,
  webhooksOf,
  type ClusterServiceVersion,
  type StrategyDeployment,
  type WebhookDescription,
} from '@olm-ts/api';

/** Why a CSV cannot be installed. `reason` is what its status would say. */
export interface CsvProblem {
  readonly reason:
    | 'InvalidInstallStrategy'
    | 'InvalidWebhookDescription'
    | 'InstallComponentFailed'
    | 'RequirementsNotMet';
  readonly message: string;
  /** The way out, where clients match the whole message and so it cannot go there. */
  readonly remedy?: string;
}

/** Finds what would stop a CSV from installing on any cluster. */
export function checkCsv(csv: ClusterServiceVersion): CsvProblem[] {
  const as = (reason: CsvProblem['reason'], messages: string[], prefix = '') =>
    messages.map((message) => ({ reason, message: prefix + message }));
  const invalid = as('InvalidInstallStrategy', strategyProblems(csv), 'install strategy invalid: ');
  if (invalid.length > 0) return invalid;
  return [
    ...forbiddenRules(csv),
    ...as('InvalidWebhookDescription', webhookProblems(csv)),
    ...as('InstallComponentFailed', conversionProblems(csv), 'install strategy failed: '),
  ];
}

function repeated(names: string[]): string[] {
  const seen = new Set<string>();
  return [...new Set(names.filter((name) => seen.size === seen.add(name).size))];
}

function strategyProblems(csv: ClusterServiceVersion): string[] {
  const { strategy } = csv.spec.install;
  if (strategy !== 'deployment') {
    return [
      `unrecognized install strategy "${strategy}". Set spec.install.strategy to deployment.`,
    ];
  }
  const deployments = deploymentsOf(csv);
  const ruleProblems = permissionsOf(csv).flatMap(({ serviceAccountName, rules }) =>
    rules.flatMap(({ verbs, nonResourceURLs, apiGroups, resources }) => {
      const rule = `a rule for account ${serviceAccountName}`;
      if (!verbs?.length) return `${rule} has no verbs. Add some, or remove the rule.`;
      const mixed = nonResourceURLs?.length && (apiGroups?.length || resources?.length);
      return mixed ? `${rule} mixes nonResourceURLs with resources. Split it in two.` : [];
    }),
  );
  return [
    ...repeated(deployments.map(({ name }) => name)).map(
      (name) => `two deployments are named ${name}. Rename one.`,
    ),
    ...deployments.flatMap(templateProblems),
    ...ruleProblems,
  ];
}

// The CRD leaves pod templates unchecked, and these are the lists that are merged into.
function templateProblems({ name, spec }: StrategyDeployment): string[] {
  const isList = (value: unknown) =>
    value == null || (Array.isArray(value) && value.every((item) => item instanceof Object));
  const pod = spec.template.spec;
  if (!pod?.containers?.length || !isList(pod.containers)) {
    return [`deployment ${name} has no containers. List them in spec.template.spec.containers.`];
  }
  const { volumes, tolerations, imagePullSecrets } = pod;
  return [
    { volumes, tolerations, imagePullSecrets },
    ...pod.containers.map(({ env, envFrom, volumeMounts }) => ({ env, envFrom, volumeMounts })),
  ]
    .flatMap((lists) => Object.entries(lists))
    .filter(([, value]) => !isList(value))
    .map(([field]) => `${field} in deployment ${name} must be a list of objects.`);
}

function webhookProblems(csv: ClusterServiceVersion): string[] {
  const webhooks = webhooksOf(csv);
  const deployments = deploymentsOf(csv).map(({ name }) => name);
  return [
    ...repeated(webhooks.map(({ generateName }) => generateName)).map(
      (name) => `CSV contains repeated WebhookDescription name ${name}. Rename one.`,
    ),
    ...webhooks
      .filter(({ deploymentName = '' }) => !deployments.includes(deploymentName))
      .map(
        ({ generateName, deploymentName = '' }) =>
          `webhook ${generateName} names deployment "${deploymentName}", which the CSV lacks. ` +
          `Set deploymentName to one of: ${deployments.join(', ')}.`,
      ),
  ];
}

function forbiddenRules(csv: ClusterServiceVersion): CsvProblem[] {
  return webhooksOf(csv).flatMap(({ generateName, rules }) =>
    (rules ?? []).flatMap(forbiddenTarget).map((target) => ({
      reason: 'InvalidWebhookDescription' as const,
      message: `webhook rules cannot include ${target}`,
      remedy: `Narrow the rules of webhook ${generateName}.`,
    })),
  );
}

// A webhook on these could stop anyone from removing it.
function forbiddenTarget(rule: NonNullable<WebhookDescription['rules']>[number]): string[] {
  const groups = rule.apiGroups ?? [];
  if (groups.includes('*')) return ['all groups'];
  if (groups.includes(OLM_GROUP)) return ['the OLM group'];
  const guarded = /^(\*|(mutating|validating)webhookconfigurations?)(\/|$)/i;
  return groups.includes('admissionregistration.k8s.io') &&
    rule.resources?.some((resource) => guarded.test(resource))
    ? ['MutatingWebhookConfiguration or ValidatingWebhookConfiguration resources']
    : [];
}

function conversionProblems(csv: ClusterServiceVersion): string[] {
  const owned = ownedCrdNamesOf(csv);
  const singleton = (csv.spec.installModes ?? []).every(
    ({ type, supported }) => supported === (type === 'AllNamespaces'),
  );
  return webhooksOf(csv)
    .filter(({ type }) => type === 'ConversionWebhook')
    .flatMap(({ generateName, conversionCRDs }) => {
      if (!singleton) {
        return `CSVs with conversion webhooks must support only AllNamespaces. Turn off the other installModes, or remove ${generateName}.`;
      }
      if (!conversionCRDs?.length) {
        return `conversion webhook must have at least one CRD specified. Set conversionCRDs of ${generateName}.`;
      }
      return conversionCRDs
        .filter((name) => !owned.includes(name))
        .map(
          (name) =>
            `csv ${csv.metadata.name} does not own CRD ${name}. List it as owned, or remove it from ${generateName}.`,
        );
    });
}
