import {
  apiServiceName,
  kinds,
  ownedApiServicesOf,
  ownedCrdNamesOf,
  webhooksOf,
  type ClusterServiceVersion,
  type Container,
  type KubeObject,
  type WebhookDescription,
} from '@olm-ts/api';
import { isKind } from '../plan/bundle-objects.ts';
import { itemsOf, workloadsOf, type Release, type Surroundings, type Workload } from './release.ts';

/** Something that an operator can do and that no RBAC rule states. */
export interface Power {
  readonly kind: 'role' | 'account' | 'pod' | 'webhook' | 'apiService';
  readonly subject: string;
  /** Completes a sentence that starts with the subject. */
  readonly text: string;
}

const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';

const BLOCKS = 'blocks its requests while it is down';

type Claim = string | false | undefined;

/** A power for each of the claims that hold. */
const holding = (kind: Power['kind'], subject: string, claims: Claim[]): Power[] =>
  claims.filter((claim) => typeof claim === 'string').map((text) => ({ kind, subject, text }));

function containerClaims(container: Container, { pod, annotations }: Workload): Claim[] {
  const own = container.securityContext ?? {};
  const context = { ...pod.securityContext, ...own };
  const { runAsUser, runAsNonRoot, seLinuxOptions } = context;
  const hostPathOf = (name: string) =>
    itemsOf(pod.volumes).find((each) => each.name === name)?.hostPath;
  const isUnconfined =
    context.appArmorProfile?.type === 'Unconfined' ||
    annotations[APP_ARMOR + container.name] === 'unconfined';
  return [
    own.privileged === true && 'is privileged',
    context.windowsOptions?.hostProcess === true && 'is a Windows host process',
    ...itemsOf(own.capabilities?.add).map((name) => `has capability ${name}`),
    ...itemsOf(container.volumeMounts).map(({ name, readOnly }) => {
      const volume = hostPathOf(name);
      return volume && readOnly !== true && `can write to hostPath ${volume.path}`;
    }),
    ...itemsOf(container.ports).map(
      ({ hostPort }) => !!hostPort && `listens on hostPort ${hostPort}`,
    ),
    runAsUser === 0 && 'runs as root',
    !runAsUser && runAsNonRoot !== true && 'may run as root',
    own.allowPrivilegeEscalation !== false && 'may escalate privileges',
    !itemsOf(own.capabilities?.drop).includes('ALL') && 'keeps the default capabilities',
    own.procMount === 'Unmasked' && 'has an unmasked /proc',
    context.seccompProfile?.type === 'Unconfined' && 'turns seccomp off',
    isUnconfined && 'turns AppArmor off',
    !!seLinuxOptions?.type && `has SELinux type ${seLinuxOptions.type}`,
  ];
}

function podPowers(workload: Workload): Power[] {
  const { pod } = workload;
  const subject = `Deployment ${workload.name}`;
  const ofPod = holding('pod', subject, [
    pod.hostNetwork === true && "shares the host's network (hostNetwork)",
    pod.hostPID === true && "shares the host's processes (hostPID)",
    pod.hostIPC === true && "shares the host's IPC (hostIPC)",
    ...itemsOf(pod.volumes).map(({ hostPath }) => hostPath && `mounts hostPath ${hostPath.path}`),
    ...itemsOf(pod.securityContext?.sysctls).map(({ name }) => `sets sysctl ${name}`),
  ]);
  const ofContainers = (title: string, containers: Container[] | undefined) =>
    itemsOf(containers).flatMap((container) =>
      holding(
        'pod',
        `${subject}, ${title} ${container.name}`,
        containerClaims(container, workload),
      ),
    );
  return [
    ...ofPod,
    ...ofContainers('init container', pod.initContainers),
    ...ofContainers('container', pod.containers),
  ];
}

function webhookPowers(webhook: WebhookDescription, { targets }: Surroundings): Power[] {
  const { type, generateName, rules, failurePolicy, objectSelector } = webhook;
  if (type === 'ConversionWebhook') {
    const claims = itemsOf(webhook.conversionCRDs).map((name) => `converts ${name}`);
    return holding('webhook', `Conversion webhook ${generateName}`, claims);
  }

  const mutates = type === 'MutatingAdmissionWebhook';
  const where =
    targets === 'all'
      ? 'in all namespaces'
      : `in ${targets.join(', ') || 'no namespace'} or cluster-scoped`;
  const only =
    Object.keys(objectSelector ?? {}).length > 0
      ? `, matching ${JSON.stringify(objectSelector)}`
      : '';
  const sorted = (list: string[] | undefined) => itemsOf(list).sort().join(', ');
  const calls = itemsOf(rules).flatMap(
    ({ apiGroups, apiVersions, resources, operations, scope = '*' }) =>
      itemsOf(apiGroups).flatMap((group) =>
        itemsOf(resources).map(
          (resource) =>
            `sees and can ${mutates ? 'change' : 'refuse'} ${sorted(operations)} of ` +
            `${group ? `${resource}.${group}` : resource} (${sorted(apiVersions)}${scope === '*' ? '' : `; ${scope}`}) ${where}${only}`,
        ),
      ),
  );
  const blocks = calls.length > 0 && failurePolicy !== 'Ignore' && BLOCKS;
  const subject = `${mutates ? 'Mutating' : 'Validating'} webhook ${generateName}`;
  return holding('webhook', subject, [...calls, blocks]);
}

function manifestPowers(object: KubeObject): Power[] {
  const { name, annotations } = object.metadata;
  if (isKind(object, kinds.Secret) && object.type === 'kubernetes.io/service-account-token') {
    const text = `holds a lasting token of ServiceAccount ${annotations?.['kubernetes.io/service-account.name']}`;
    return [{ kind: 'account', subject: `Secret ${name}`, text }];
  }
  return [];
}

/** What a release's pods, webhooks and APIServices can do. */
export function powersOf(release: Release, around: Surroundings): Power[] {
  const { csv, manifests } = release;
  return [
    ...workloadsOf(release).flatMap(podPowers),
    ...(csv ? webhooksOf(csv) : []).flatMap((webhook) => webhookPowers(webhook, around)),
    ...(csv ? ownedApiServicesOf(csv) : []).map((api): Power => ({
      kind: 'apiService',
      subject: `APIService ${apiServiceName(api)}`,
      text: 'answers every request to that API',
    })),
    ...manifests.flatMap(manifestPowers),
  ];
}

/**
 * The gained powers that reach something new. One that only moves to a renamed Deployment, container
 * or webhook does not, and neither does a webhook for the operator's own CRDs.
 */
export function widerPowers(
  { gained, lost }: Record<'gained' | 'lost', readonly Power[]>,
  csv: ClusterServiceVersion,
): Power[] {
  const own = ownedCrdNamesOf(csv);
  const staysHome = ({ kind, text }: Power) => {
    const resource = /^(?:converts|sees .*? of) (\S+)/.exec(text)?.[1]?.replace(/\/[^.]*/, '');
    return kind === 'webhook' && (text === BLOCKS || own.includes(resource ?? ''));
  };
  const hasMoved = ({ kind, text }: Power) =>
    (kind === 'pod' || kind === 'webhook') && lost.some((each) => each.text === text);
  return gained.filter((power) => !staysHome(power) && !hasMoved(power));
}

export function powersBeyond(powers: readonly Power[], held: readonly Power[]): Power[] {
  const keyOf = ({ subject, text }: Power) => `${subject}\n${text}`;
  const seen = new Set(held.map(keyOf));
  return powers.filter((power) => !seen.has(keyOf(power)) && seen.add(keyOf(power)));
}
