import {
  compareText,
  groupBy,
  kinds,
  matchesSelector,
  recordOf,
  type CustomResourceDefinition,
  type Deployment,
  type MutatingWebhookConfiguration,
  type Service,
  type WebhookDescription,
} from '@olm-ts/api';
import { invalidInput } from '../errors.ts';
import type { Inputs } from './inputs.ts';

type Webhook = NonNullable<MutatingWebhookConfiguration['webhooks']>[number];
type ClientConfig = Webhook['clientConfig'];

const ADMISSION_TYPES = [
  [kinds.ValidatingWebhookConfiguration, 'ValidatingAdmissionWebhook'],
  [kinds.MutatingWebhookConfiguration, 'MutatingAdmissionWebhook'],
] as const;

/** The CSV's `webhookdefinitions`, from webhook configurations and the CRDs' conversions. */
export function takeWebhooks(inputs: Inputs): WebhookDescription[] {
  const admission = ADMISSION_TYPES.flatMap(([kind, type]) =>
    inputs
      .take(inputs.of<MutatingWebhookConfiguration>(kind))
      .flatMap(({ webhooks }) => webhooks ?? [])
      .map((webhook) => admissionDefinition(inputs, type, webhook)),
  );
  return [...admission, ...conversionDefinitions(inputs)].sort((a, b) =>
    compareText(a.generateName, b.generateName),
  );
}

function admissionDefinition(inputs: Inputs, type: WebhookDescription['type'], webhook: Webhook) {
  const { name, clientConfig, sideEffects, admissionReviewVersions, ...settings } = webhook;
  const { namespaceSelector, matchConditions, ...carried } = recordOf(settings);
  for (const [field, value] of Object.entries({ namespaceSelector, matchConditions })) {
    if (Object.keys(value ?? {}).length === 0) continue;
    inputs.notes.push(
      `Webhook ${name} loses its ${field}, which a CSV cannot hold. It is called for every ` +
        'target namespace: narrow it with objectSelector, or in its code.',
    );
  }
  return {
    ...carried,
    ...endpointOf(inputs, `Webhook ${name}`, clientConfig),
    type,
    generateName: name,
    sideEffects: sideEffects ?? 'None',
    admissionReviewVersions: admissionReviewVersions?.length
      ? admissionReviewVersions
      : ['v1beta1'],
  };
}

function conversionDefinitions(inputs: Inputs): WebhookDescription[] {
  const converted = inputs
    .of<CustomResourceDefinition>(kinds.CustomResourceDefinition)
    .flatMap(({ metadata: { name }, spec: { conversion } }) => {
      // A v1beta1 CRD has the same settings one level up.
      const older = recordOf(conversion);
      const client =
        conversion?.webhook?.clientConfig ??
        (older.webhookClientConfig as ClientConfig | undefined);
      const versions =
        conversion?.webhook?.conversionReviewVersions ??
        (older.conversionReviewVersions as string[] | undefined);
      if (!client?.service) return [];
      return { name, versions, endpoint: endpointOf(inputs, `CRD ${name}`, client) };
    });
  return [...groupBy(converted, ({ endpoint }) => JSON.stringify(endpoint)).values()].map(
    (crds) => {
      const names = crds.map(({ name }) => name).sort();
      return {
        ...crds[0]?.endpoint,
        type: 'ConversionWebhook',
        generateName: `c${names.map((name) => name.split('.')[0]).join('')}.kb.io`,
        conversionCRDs: names,
        sideEffects: 'None',
        admissionReviewVersions: crds[0]?.versions ?? ['v1beta1'],
      };
    },
  );
}

/** OLM makes a Service of its own, so a definition names the Deployment behind the author's. */
function endpointOf(inputs: Inputs, subject: string, client: ClientConfig | undefined) {
  if (!client?.service) {
    throw invalidInput(
      `${subject} names no Service, and OLM runs only webhooks that the operator serves. ` +
        'Set clientConfig.service, or take it out of the input.',
    );
  }
  const { name, path, port = 443 } = client.service;
  const service = inputs.of<Service>(kinds.Service).find(({ metadata }) => metadata.name === name);
  const matchLabels = service?.spec?.selector ?? {};
  const deployment = inputs
    .of<Deployment>(kinds.Deployment)
    .find(
      ({ spec }) =>
        Object.keys(matchLabels).length > 0 &&
        matchesSelector({ matchLabels }, spec?.template.metadata?.labels),
    );
  const served = service?.spec?.ports?.find((each) => each.port === port);
  const deploymentName = deployment?.metadata.name ?? name.replace(/-service$/, '');
  const listens = inputs
    .of<Deployment>(kinds.Deployment)
    .find(({ metadata }) => metadata.name === deploymentName)
    ?.spec?.template.spec?.containers.some(({ ports }) =>
      ports?.some((each) => each.containerPort === port),
    );
  if (!served && !listens) {
    inputs.notes.push(
      `${subject} calls port ${port} of Service ${name}, which the input lacks. ` +
        `Add it, unless the pod itself listens on ${port}.`,
    );
  }
  return {
    deploymentName,
    containerPort: port,
    targetPort: served?.targetPort,
    webhookPath: path,
  };
}
