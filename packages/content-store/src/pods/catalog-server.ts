import {
  kinds,
  MANAGED,
  typeMeta,
  type NetworkPolicy,
  type Service,
  type ServiceAccount,
} from '@olm-ts/api';
import { boundedName } from '@olm-ts/naming';
import type { ContentSource } from '../source.ts';
import { ownedMetadata, pullSecretsOf } from './helper-pod.ts';
import { GRPC_PORT } from './pod-layout.ts';

/** On the pod that serves a source. It is empty on one that only looks for an update. */
export const CATALOG_POD_LABEL = 'olm.catalogSource';

const MAX_NAME_LENGTH = 63;

/** The source's name, as far as a label can hold it. */
export function catalogLabelValue({ name }: ContentSource): string {
  return name.length <= MAX_NAME_LENGTH ? name : boundedName([name]);
}

/** The name of the Service in front of a catalog's pod. */
export function catalogServiceName(source: ContentSource): string {
  const name = source.name.replaceAll('.', '-');
  const isLegal = /^[a-z]/.test(name) && name.length <= MAX_NAME_LENGTH;
  return isLegal ? name : boundedName(['catalog', source.name]);
}

interface CatalogServer {
  readonly service: Service;
  readonly account: ServiceAccount;
  readonly policy: NetworkPolicy;
}

/** What a catalog's pod needs around it. */
export function catalogServerOf(source: ContentSource): CatalogServer {
  const { name } = source;
  const selector = { ...MANAGED, [CATALOG_POD_LABEL]: catalogLabelValue(source) };
  const port = { port: GRPC_PORT, protocol: 'TCP' };
  return {
    service: {
      ...typeMeta(kinds.Service),
      metadata: ownedMetadata(source, catalogServiceName(source)),
      spec: { selector, ports: [{ ...port, name: 'grpc', targetPort: GRPC_PORT }] },
    },
    account: {
      ...typeMeta(kinds.ServiceAccount),
      metadata: ownedMetadata(source, name),
      imagePullSecrets: pullSecretsOf(source),
    },
    policy: {
      ...typeMeta(kinds.NetworkPolicy),
      metadata: ownedMetadata(source, `${name}-grpc-server`),
      spec: {
        podSelector: { matchLabels: selector },
        policyTypes: ['Ingress', 'Egress'],
        // The pod of a cluster-scoped owner runs beside OLM, which decides who else may read it.
        ingress: [
          {
            ports: [port],
            ...(!source.owner.metadata.namespace && { from: [{ podSelector: {} }] }),
          },
        ],
      },
    },
  };
}

/** OpenShift gives each account a pull secret of its own, and would put it back if it were removed. */
export function withIssuedSecrets(account: ServiceAccount, live: ServiceAccount): ServiceAccount {
  const prefix = `${account.metadata.name}-dockercfg-`;
  const issued = (live.imagePullSecrets ?? []).filter(({ name }) => name?.startsWith(prefix));
  const imagePullSecrets = [...(account.imagePullSecrets ?? []), ...issued];
  return { ...account, secrets: live.secrets, imagePullSecrets };
}
