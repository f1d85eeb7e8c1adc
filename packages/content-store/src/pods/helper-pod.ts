import {
  MANAGED,
  ownerReferenceTo,
  type Container,
  type KubeObject,
  type Metadata,
  type NamespacedMetadata,
  type PodSpec,
} from '@olm-ts/api';
import type { ContentSource } from '../source.ts';
import { POD_COMMAND, RUNTIME_FILE } from './pod-layout.ts';

export const CONTENT_DIRECTORY = '/olm-content';
export const SMALL_REQUESTS = { cpu: '10m', memory: '50Mi' };
export const LINUX = { 'kubernetes.io/os': 'linux' };
export const RESTRICTED_CONTAINER = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
};

const RUNTIME_DIRECTORY = '/olm-runtime';
const WORKLOAD_USER = 1001;

// Runs inside the other image. Links are resolved there, where they can lead to nothing of ours.
// On Node 24 `cpSync` keeps nested links even with `dereference`, so this walks the tree itself.
const COPY_SCRIPT = `const [target, ...directories] = process.argv.slice(1);
function copy(from, to, above) {
  const stats = fs.statSync(from);
  if (stats.isFile()) return fs.copyFileSync(from, to);
  if (!stats.isDirectory()) throw new Error(from + ' is neither a file nor a directory');
  const real = fs.realpathSync(from);
  if (above.includes(real) || (real + '/').startsWith(fs.realpathSync(target) + '/'))
    throw new Error(from + ' leads in a circle');
  fs.mkdirSync(to, { recursive: true });
  for (const name of fs.readdirSync(from))
    copy(path.join(from, name), path.join(to, name), [...above, real]);
}
try {
  for (const directory of directories) copy(directory, path.join(target, directory), []);
} catch (error) {
  console.error('Cannot copy from the image: ' + error.message);
  process.exitCode = 1;
}`;

export function ownedMetadata(
  source: ContentSource,
  name: string,
  labels: Record<string, string> = {},
): NamespacedMetadata {
  const { namespace } = source;
  const ownerReferences = [ownerReferenceTo(source.owner)];
  return { name, namespace, labels: { ...MANAGED, ...labels }, ownerReferences };
}

export function isOwnedBySource({ metadata }: KubeObject, source: ContentSource): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === source.owner.metadata.uid) ?? false;
}

/** Only the names of `others` are added: no login is ever copied into a tenant's namespace. */
export function pullSecretsOf({ pullSecrets }: ContentSource, others: readonly string[] = []) {
  return [...new Set([...pullSecrets, ...others])].map((name) => ({ name }));
}

export function pullPolicyFor(image: string): string {
  return image.includes('@') ? 'IfNotPresent' : 'Always';
}

/** Meets the `restricted` standard. OpenShift assigns each namespace its users, and refuses others. */
export function restrictedPod(namespace: Metadata): PodSpec['securityContext'] {
  const assignsUsers = namespace.annotations?.['openshift.io/sa.scc.uid-range'] !== undefined;
  return {
    runAsNonRoot: true,
    ...(!assignsUsers && { runAsUser: WORKLOAD_USER }),
    seccompProfile: { type: 'RuntimeDefault' },
  };
}

/** What every container has that runs a command of ours. */
export const HELPER_CONTAINER = {
  imagePullPolicy: 'IfNotPresent',
  resources: { requests: SMALL_REQUESTS },
  securityContext: { ...RESTRICTED_CONTAINER, readOnlyRootFilesystem: true },
  terminationMessagePolicy: 'FallbackToLogsOnError',
} satisfies Partial<Container>;

export const CONTENT_MOUNT = { name: 'content', mountPath: CONTENT_DIRECTORY };

/**
 * Init containers that copy directories of an image into `CONTENT_DIRECTORY`. That image may hold
 * no program at all, so the first lends it Node, with its loader and libraries.
 */
export function extractionOf(
  image: string,
  directories: readonly string[],
  helperImage: string,
  [lender, copier]: readonly [string, string],
) {
  const runtime = { name: 'runtime', mountPath: RUNTIME_DIRECTORY };
  const [loader = '', node = ''] = [RUNTIME_FILE.loader, RUNTIME_FILE.node].map(
    (file) => `${RUNTIME_DIRECTORY}/${file}`,
  );
  const initContainers: Container[] = [
    {
      ...HELPER_CONTAINER,
      name: lender,
      image: helperImage,
      args: [POD_COMMAND.copyRuntime, RUNTIME_DIRECTORY],
      volumeMounts: [runtime],
    },
    {
      ...HELPER_CONTAINER,
      name: copier,
      image,
      imagePullPolicy: pullPolicyFor(image),
      command: [loader, '--library-path', RUNTIME_DIRECTORY, node],
      args: ['--eval', COPY_SCRIPT, '--', CONTENT_DIRECTORY, ...directories],
      volumeMounts: [{ ...runtime, readOnly: true }, CONTENT_MOUNT],
    },
  ];
  const volumes = [runtime, CONTENT_MOUNT].map(({ name }) => ({ name, emptyDir: {} }));
  return { initContainers, volumes };
}
