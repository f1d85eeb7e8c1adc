import {
  apiServiceName,
  conversionWebhookOf,
  deploymentsOf,
  keyOf,
  kinds,
  ownedApiServicesOf,
  ownedCrdNamesOf,
  webhooksOf,
  type ApiServiceDescription,
  type CustomResourceDefinition,
  type WebhookDescription,
} from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { recordedOwners } from '../crd/origin.ts';
import { crdStateOf } from '../crd/state.ts';
import { hasWebhook } from '../crd/versions.ts';
import { belongsTo } from '../owner.ts';
import { fromBase64, toBase64, trustBundle } from './certificate.ts';
import { isAvailable, isUpToDate } from './health.ts';
import type {
  ClusterView,
  Components,
  CrdConversion,
  Install,
  Registration,
  Workload,
} from './install.ts';
import { serversOf, serviceNameOf } from './serving.ts';
import * as build from './registrations.ts';

/** Where a registration sends the API server now, and whom it trusts there. */
interface Route {
  readonly service?: { readonly name?: string; readonly namespace?: string };
  readonly caBundle?: string;
}

/** Plans webhooks, conversions and APIServices so that every call finds a pod that is trusted. */
export function planRegistrations(
  install: Install,
  view: ClusterView,
  workloads: readonly Workload[],
  installing: boolean,
): Pick<Components, 'registrations' | 'conversions'> {
  const { csv, owner, predecessors, config } = install;
  const { namespace } = owner;
  const leadsTo = (live: Route | undefined, serviceName: string) =>
    live?.service?.name === serviceName && live.service.namespace === namespace;

  function reroute(deploymentName = '', live: Route | undefined, keepInjected = !installing) {
    const serviceName = serviceNameOf(deploymentName);
    const workload = workloads.find(({ desired }) => desired.metadata.name === deploymentName);
    const unmoved = leadsTo(live, serviceName);
    const bundle = trustBundle(unmoved ? fromBase64(live?.caBundle) : '', {
      ca: view.certificate({ name: `${serviceName}-cert`, namespace })?.ca ?? '',
      rolledOut: workload !== undefined && isUpToDate(workload),
      keepInjected,
    });
    const stillAnswers = predecessors
      .flatMap((earlier) => serversOf(earlier.csv))
      .filter((earlier) => leadsTo(live, earlier.serviceName))
      .some(({ deployment: { name } }) =>
        isAvailable(view.get(kinds.Deployment, { name, namespace })),
      );
    const deferred = !unmoved && stillAnswers && !isAvailable(workload?.live);
    return { caBundle: toBase64(bundle), deferred };
  }

  function admission(description: WebhookDescription): Registration {
    const type = build.webhookType(description);
    const label = build.webhookNameLabel(description);
    const candidates = view
      .labelledFor(type, namespace)
      .filter(({ metadata }) => metadata.labels?.[build.WEBHOOK_NAME_LABEL] === label);
    const [live] = [install, ...predecessors].flatMap((each) =>
      candidates.filter((candidate) => belongsTo(candidate, each.owner)),
    );
    const route = live?.webhooks?.[0]?.clientConfig;
    const { caBundle, deferred } = reroute(description.deploymentName, route);
    const options = { selector: install.namespaceSelector, caBundle, name: live?.metadata.name };
    return {
      type,
      live,
      // The pod of an earlier version does not listen for a webhook that is new.
      deferred: deferred || (!live && isEarlierPodServing(install, view, workloads)),
      desired: build.webhookConfigurationFor(owner, description, options),
    };
  }

  function aggregation(description: ApiServiceDescription): Registration {
    const live = view.get(kinds.APIService, { name: apiServiceName(description) });
    const { caBundle, deferred } = reroute(description.deploymentName, live?.spec, false);
    const annotations = live ? undefined : config?.annotations;
    const desired = build.apiServiceFor(owner, description, { caBundle, annotations });
    return { type: kinds.APIService, desired, live, deferred };
  }

  function conversion(name: string): CrdConversion[] {
    const crd = view.get(kinds.CustomResourceDefinition, { name });
    const description = conversionWebhookOf(csv, name);
    if (!crd || !description || isSuperseded(install, crd)) return [];
    const live = crd.spec.conversion;
    const { caBundle, deferred } = reroute(description.deploymentName, live?.webhook?.clientConfig);
    const desired = build.conversionFor(namespace, description, caBundle);
    // Every field is given, so the server adds no defaults.
    return deferred || contentHash(desired) === contentHash(live) ? [] : [{ crd, desired }];
  }

  const admitting = webhooksOf(csv).filter(({ type }) => type !== 'ConversionWebhook');
  return {
    registrations: [...admitting.map(admission), ...ownedApiServicesOf(csv).map(aggregation)],
    conversions: ownedCrdNamesOf(csv).flatMap(conversion),
  };
}

/** Whether a version that the install replaces still has a pod at work, and its own rollout is not done. */
export function isEarlierPodServing(
  { owner: { namespace }, predecessors }: Install,
  view: ClusterView,
  workloads: readonly Workload[],
): boolean {
  if (workloads.every(isUpToDate)) return false;
  return predecessors
    .flatMap(({ csv }) => deploymentsOf(csv))
    .some(({ name }) => view.get(kinds.Deployment, { name, namespace })?.status?.availableReplicas);
}

/** Whether a later plan has ended the install's conversion, though its successor has yet to appear. */
function isSuperseded({ csv, owner }: Install, crd: CustomResourceDefinition): boolean {
  const ours = { name: csv.metadata.name, namespace: owner.namespace };
  const { name = ours.name } = crdStateOf(crd).definedBy ?? {};
  const cameByPlan = recordedOwners(crd).some((each) => keyOf(each) === keyOf(ours));
  return cameByPlan && name !== ours.name && !hasWebhook(crd);
}
