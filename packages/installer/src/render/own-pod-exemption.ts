import type { Deployment } from '@olm-ts/api';
import type { WebhookConfiguration } from './registrations.ts';

type Webhook = NonNullable<WebhookConfiguration['webhooks']>[number];

/** The name of the match condition with which a webhook passes over its own pods. */
export const EXEMPTION = 'olm-ts-lets-its-own-server-start';
const WORKLOAD_RESOURCES = ['deployments', 'replicasets', 'pods'];

function couldRefuseOwnPod({ failurePolicy, rules = [] }: Webhook): boolean {
  const names = (resource: string) => ['*', ...WORKLOAD_RESOURCES].includes(resource);
  return (
    failurePolicy !== 'Ignore' &&
    rules.some(
      ({ apiGroups = [], resources = [] }: { apiGroups?: string[]; resources?: string[] }) =>
        apiGroups.some((group) => ['', 'apps', '*'].includes(group)) &&
        resources.some((resource) => names(resource.replace(/\/.*/, ''))),
    )
  );
}

/** A CEL expression that is false for the Deployments `down`, their ReplicaSets and their pods. */
function isAboutAnother(down: readonly Deployment[]): string {
  const text = JSON.stringify;
  const names = text(down.map(({ metadata }) => metadata.name));
  const isOurs = [
    `has(request.name) && (request.name == d || request.name.startsWith(d + "-"))`,
    `object != null && has(object.metadata.generateName) && object.metadata.generateName.startsWith(d + "-")`,
  ];
  return (
    `!(has(request.namespace) && request.namespace == ${text(down[0]?.metadata.namespace)} && ` +
    `request.resource.resource in ${text(WORKLOAD_RESOURCES)} && ` +
    `${names}.exists(d, ${isOurs.join(' || ')}))`
  );
}

/**
 * A webhook that judges pods would refuse the very pod that is to answer for it. So while the
 * Deployments `down` have no pod, it passes over them, and goes on guarding everything else.
 */
export function exemptingOwnPods(
  configuration: WebhookConfiguration,
  down: readonly Deployment[],
): WebhookConfiguration {
  if (down.length === 0 || !configuration.webhooks?.some(couldRefuseOwnPod)) return configuration;
  const matchConditions = [{ name: EXEMPTION, expression: isAboutAnother(down) }];
  const webhooks = configuration.webhooks.map((webhook) => ({ ...webhook, matchConditions }));
  return { ...configuration, webhooks };
}
