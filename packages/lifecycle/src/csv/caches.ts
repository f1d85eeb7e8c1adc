import {
  kinds,
  LABELS,
  MANAGED_SELECTOR,
  resourceType,
  type KubeObject,
  type MutatingWebhookConfiguration,
} from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import {
  summariseCertificate,
  WEBHOOK_NAME_LABEL,
  type CertificateSummary,
  type ProxySettings,
} from '@olm-ts/installer';
import * as shared from '../runtime/caches.ts';

const indexes = {
  ownerNamespace: ({ metadata }: KubeObject) =>
    [metadata.labels?.[LABELS.ownerNamespace] ?? []].flat(),
};

// Not by `olm.managed`, which an older OLM did not set.
const webhooks = { labelSelector: WEBHOOK_NAME_LABEL, indexes };
const mutatingWebhookCache = defineCache<MutatingWebhookConfiguration>(
  kinds.MutatingWebhookConfiguration,
  webhooks,
);
const validatingWebhookCache = defineCache<MutatingWebhookConfiguration>(
  kinds.ValidatingWebhookConfiguration,
  webhooks,
);

/** All of them, since a CSV can require anyone's. */
export const apiServiceCache = defineCache(kinds.APIService, {
  indexes: { ...indexes, owningCsv: shared.owningCsv },
});

export interface SecretSummary extends KubeObject {
  readonly certificate?: CertificateSummary | undefined;
}

/** Holds no data: a certificate is checked as it arrives, and only the verdict is kept. */
const secretCache = defineCache(kinds.Secret, {
  labelSelector: MANAGED_SELECTOR,
  mustBeWhole: true,
  transform: (secret): SecretSummary => {
    const { apiVersion, kind, metadata } = secret;
    const certificate = summariseCertificate(secret, new Date());
    return { apiVersion, kind, metadata: { ...metadata, annotations: undefined }, certificate };
  },
});

/** What a CSV makes or requires, and passes its component labels on to. */
export const LABELLED_CACHES = [
  secretCache,
  shared.crdCache,
  shared.deploymentCache,
  shared.serviceCache,
  shared.serviceAccountCache,
  shared.roleCache,
  shared.roleBindingCache,
  shared.clusterRoleCache,
  shared.clusterRoleBindingCache,
  shared.operatorConditionCache,
  apiServiceCache,
];

/** All that a CSV makes or requires. */
export const COMPONENT_CACHES = [...LABELLED_CACHES, mutatingWebhookCache, validatingWebhookCache];

export const PROXY_CRD = 'proxies.config.openshift.io';

/** Start it only on a cluster that has `PROXY_CRD`. */
export const proxyCache = defineCache(
  resourceType<KubeObject & { status?: ProxySettings }>(
    'config.openshift.io/v1',
    'Proxy',
    'Cluster',
    'proxies',
  ),
);
