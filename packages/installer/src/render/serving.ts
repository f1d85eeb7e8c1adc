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
import { ownedByLabel, ownedByReference, type InstallOwner } from '../owner.ts';
import { accountSubjects, grant, roleRefTo } from './bindings.ts';

export const DEFAULT_PORT = 443;

/** A Deployment that the API server calls, for a webhook or an APIService. */
export interface Server {
  readonly deployment: StrategyDeployment;
  readonly serviceName: string;
  readonly secretName: string;
  readonly endpoints: readonly { containerPort?: number; targetPort?: number | string }[];
  readonly servesApi: boolean;
}

/** `<deployment>-service`, wherever that is a legal name. */
export function serviceNameOf(deploymentName: string): string {
  const name = `${deploymentName.replaceAll('.', '-')}-service`;
  const lettered = /^[a-z]/.test(name) ? name : `olm-${name}`;
  return boundedName([lettered]);
}

/** The Deployments of a CSV that need a Service and a certificate. */
export function serversOf(csv: ClusterServiceVersion): Server[] {
  return deploymentsOf(csv).flatMap((deployment) => {
    const here = ({ deploymentName }: { deploymentName?: string }) =>
      deploymentName === deployment.name;
    const apis = ownedApiServicesOf(csv).filter(here);
    const endpoints = [...apis, ...webhooksOf(csv).filter(here)];
    if (endpoints.length === 0) return [];
    const serviceName = serviceNameOf(deployment.name);
    const secretName = `${serviceName}-cert`;
    return { deployment, serviceName, secretName, endpoints, servesApi: apis.length > 0 };
  });
}

/** A bundle may ship a Service of the same name, whose other ports and fields stay its own. */
export function serviceFor(owner: InstallOwner, server: Server): Service {
  const ours = server.endpoints.map(({ containerPort, targetPort }) => {
    const port = containerPort || DEFAULT_PORT;
    return { name: String(port), port, targetPort: targetPort ?? port };
  });
  const ports = ours.filter(
    ({ port }, index, all) => all.findIndex((first) => first.port === port) === index,
  );
  return {
    ...typeMeta(kinds.Service),
    metadata: ownedByReference(owner, server.serviceName),
    spec: { selector: server.deployment.spec.selector.matchLabels, ports },
  };
}

function accountOf({ deployment }: Server): string {
  return deployment.spec.template.spec?.serviceAccountName || 'default';
}

/** Lets the pod's account read its certificate. */
export function certificateAccess(owner: InstallOwner, server: Server): [Role, RoleBinding] {
  const { secretName } = server;
  const rule = { verbs: ['get'], apiGroups: [''], resources: ['secrets'] };
  const metadata = ownedByReference(owner, secretName);
  return grant(metadata, { ...rule, resourceNames: [secretName] }, [accountOf(server)]);
}

/** Lets a server ask who its callers are, and what they may do. */
export function authDelegation(
  owner: InstallOwner,
  server: Server,
  prefix = server.serviceName,
): [ClusterRoleBinding, RoleBinding] {
  const subjects = accountSubjects([accountOf(server)], owner.namespace);
  return [
    {
      ...typeMeta(kinds.ClusterRoleBinding),
      metadata: ownedByLabel(owner, `${prefix}-system:auth-delegator`),
      roleRef: roleRefTo('ClusterRole', 'system:auth-delegator'),
      subjects,
    },
    {
      ...typeMeta(kinds.RoleBinding),
      metadata: { ...ownedByLabel(owner, `${prefix}-auth-reader`), namespace: 'kube-system' },
      roleRef: roleRefTo('Role', 'extension-apiserver-authentication-reader'),
      subjects,
    },
  ];
}
