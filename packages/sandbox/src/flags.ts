import { FRONT_PROXY_NAME } from './credentials.ts';

// etcd asks for no login, so its sockets are files in the private working directory. It wants them
// named as host:port. They are relative, because macOS allows a socket's path only 104 bytes.
const ETCD_CLIENTS = 'unix://etcd-clients:0';
const ETCD_PEERS = 'unix://etcd-peers:0';

// Jobs are left out: nothing could run them, so a test writes their status itself.
const CONTROLLERS = [
  'clusterrole-aggregation',
  'deployment',
  'garbagecollector',
  'namespace',
  'replicaset',
  'resourcequota',
  'serviceaccount',
  'serviceaccount-token',
  'statefulset',
  'ttl-after-finished',
];

export const ETCD_FLAGS = [
  '--data-dir=etcd',
  `--listen-client-urls=${ETCD_CLIENTS}`,
  `--advertise-client-urls=${ETCD_CLIENTS}`,
  `--listen-peer-urls=${ETCD_PEERS}`,
  `--initial-advertise-peer-urls=${ETCD_PEERS}`,
  `--initial-cluster=default=${ETCD_PEERS}`,
  '--unsafe-no-fsync',
  // Even a lone member waits out one election before it serves.
  '--heartbeat-interval=20',
  '--election-timeout=100',
];

export function apiServerFlags(
  port: number,
  has: { controllerManager: boolean; admissionWebhooks: boolean },
): string[] {
  const disabledAdmission = [
    // Adds finalizers that only controllers left out here would remove.
    'StorageObjectInUseProtection',
    ...(has.controllerManager ? [] : ['ServiceAccount']),
    ...(has.admissionWebhooks ? [] : ['MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook']),
  ];
  return [
    `--etcd-servers=${ETCD_CLIENTS}`,
    '--bind-address=127.0.0.1',
    `--secure-port=${port}`,
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    // Loopback, so that a call to a Service never leaves this machine.
    '--service-cluster-ip-range=127.96.0.0/16',
    '--allow-privileged',
    '--authorization-mode=RBAC',
    `--disable-admission-plugins=${disabledAdmission.join(',')}`,
    '--client-ca-file=ca.crt',
    '--tls-cert-file=server.crt',
    '--tls-private-key-file=server.key',
    '--service-account-issuer=https://kubernetes.default.svc',
    '--service-account-key-file=service-accounts.key',
    '--service-account-signing-key-file=service-accounts.key',
    '--proxy-client-cert-file=front-proxy.crt',
    '--proxy-client-key-file=front-proxy.key',
    '--requestheader-client-ca-file=front-proxy-ca.crt',
    `--requestheader-allowed-names=${FRONT_PROXY_NAME}`,
    '--requestheader-username-headers=X-Remote-User',
    '--requestheader-group-headers=X-Remote-Group',
    '--requestheader-extra-headers-prefix=X-Remote-Extra-',
  ];
}

export function controllerManagerFlags(kubeconfig: string): string[] {
  return [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${CONTROLLERS.join(',')}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=500',
    '--kube-api-burst=1000',
    '--root-ca-file=ca.crt',
    '--service-account-private-key-file=service-accounts.key',
  ];
}
