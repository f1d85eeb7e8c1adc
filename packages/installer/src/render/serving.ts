import {
  deploymentsOf,
  kinds,
  ownedApiServicesOf,
  typeMeta,
  webhooksOf,
  type ClusterRoleBinding,
  type ClusterServiceVersion,
  type Role,
  type RoleBinding,
  type Service,
  type StrategyDeployment,
} from '@olm-ts/api';
import { boundedName } from '@olm-ts/naming';
import { ownedByLabel, ownedByReference } from '../csv/ownership.ts';
import { accountSubjects, grant, roleRefTo } from './bindings.ts';

export const DEFAULT_PORT = 443;

/** A Deployment that the API server calls, for a webhook or an APIService. */
export interface Server {
  readonly deployment: StrategyDeployment;
  readonly serviceName: string;
  readonly secretName: string;
  readonly servesApi: boolean;
}

/** `<deployment>-service`, wherever that is a legal name. */
export function serviceNameOf(deploymentName: string): string {
  const name = `${deploymentName.replaceAll('.', '-')}-service`;
  const lettered = /^[a-z]/.test(name) ? name : `olm-${name}`;
  return boundedName([lettered]);
}

function servedBy(csv: ClusterServiceVersion, name: string) {
  const here = ({ deploymentName }: { deploymentName?: string }) => deploymentName === name;
  return { apis: ownedApiServicesOf(csv).filter(here), webhooks: webhooksOf(csv).filter(here) };
}

export function serversOf(csv: ClusterServiceVersion): Server[] {
  return deploymentsOf(csv).flatMap((deployment) => {
    const { apis, webhooks } = servedBy(csv, deployment.name);
    if (apis.length + webhooks.length === 0) return [];
    const serviceName = serviceNameOf(deployment.name);
    return {
      deployment,
      serviceName,
      secretName: `${serviceName}-cert`,
      servesApi: apis.length > 0,
    };
  });
}

/** A bundle may ship a Service of the same name, whose other ports and fields stay its own. */
export function serviceFor(csv: ClusterServiceVersion, server: Server): Service {
  const { apis, webhooks } = servedBy(csv, server.deployment.name);
  const callers: { containerPort?: number; targetPort?: number | string }[] = [
    ...apis,
    ...webhooks,
  ];
  const ours = callers.map(({ containerPort, targetPort }) => {
    const port = containerPort || DEFAULT_PORT;
    return { name: String(port), port, targetPort: targetPort ?? port };
  });
  const ports = ours.filter(
    ({ port }, index, all) => all.findIndex((first) => first.port === port) === index,
  );
  return {
    ...typeMeta(kinds.Service),
    metadata: ownedByReference(csv, server.serviceName),
    spec: { selector: server.deployment.spec.selector.matchLabels, ports },
  };
}

function accountOf({ deployment }: Server): string {
  return deployment.spec.template.spec?.serviceAccountName || 'default';
}

/** Lets the pod's account read its certificate. */
export function certificateAccess(csv: ClusterServiceVersion, server: Server): [Role, RoleBinding] {
  const { secretName } = server;
  const rule = { verbs: ['get'], apiGroups: [''], resources: ['secrets'] };
  const metadata = ownedByReference(csv, secretName);
  return grant(metadata, { ...rule, resourceNames: [secretName] }, [accountOf(server)]);
}

/** Lets an aggregated API server ask who its callers are, and what they may do. */
export function authDelegation(
  csv: ClusterServiceVersion,
  server: Server,
  prefix = server.serviceName,
): [ClusterRoleBinding, RoleBinding] {
  const subjects = accountSubjects([accountOf(server)], csv.metadata.namespace);
  return [
    {
      ...typeMeta(kinds.ClusterRoleBinding),
      metadata: ownedByLabel(csv, `${prefix}-system:auth-delegator`),
      roleRef: roleRefTo('ClusterRole', 'system:auth-delegator'),
      subjects,
    },
    {
      ...typeMeta(kinds.RoleBinding),
      metadata: { ...ownedByLabel(csv, `${prefix}-auth-reader`), namespace: 'kube-system' },
      roleRef: roleRefTo('Role', 'extension-apiserver-authentication-reader'),
      subjects,
    },
  ];
}
