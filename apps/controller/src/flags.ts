import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseDuration } from '@olm-ts/api';
import type { Settings } from '@olm-ts/lifecycle';
import { InvalidArgumentError, Option, type Command } from 'commander';

export interface ControllerFlags {
  kubeconfig?: string;
  context?: string;
  namespace: string;
  globalCatalogNamespace?: string;
  pull: Settings['pull'];
  allowRegistry?: string[];
  insecureRegistry?: string[];
  protectedNamespace?: string[];
  helperImage?: string;
  bundleUnpackTimeout?: number;
  installPlanRetryTimeout?: number;
  copyWritesPerSecond?: number;
  catalogMemoryPerNamespace?: number;
  catalogMemoryTotal?: number;
  catalogDiskPerNamespace?: number;
  catalogDiskTotal?: number;
  diskLimit?: number;
  port: number;
  packageService?: string;
  packagePort: number;
  catalogPort: number;
  globalPullSecret?: string[];
  ownerClusterRole?: string;
  logLevel: string;
}

/** What a kubelet keeps of a container's logs by default. */
const LOGS_MIB = 50;

function roomOption(room: 'memory' | 'disk', extent: 'per-namespace' | 'total', usual: number) {
  const whose = extent === 'total' ? 'all but the global namespace' : 'one namespace';
  const help = `${room} for the catalogs of ${whose} (default: ${usual})`;
  return new Option(`--catalog-${room}-${extent} <MiB>`, help).argParser(parseRate);
}

export function addControllerFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', "kubeconfig (default: the usual places, then the pod's account)")
    .option('--context <name>', 'kubeconfig context')
    .option('--namespace <name>', 'where OLM runs and keeps its Lease', 'olm')
    .option(
      '--global-catalog-namespace <name>',
      'where catalogs are visible to all (default: --namespace)',
    )
    .addOption(
      new Option('--pull <way>', 'who pulls catalogs and bundles')
        .choices(['auto', 'direct', 'node'])
        .default('auto'),
    )
    .option(
      '--allow-registry <hosts>',
      "registries that auto may pull tenants' catalogs from",
      addItems,
    )
    .option(
      '--insecure-registry <hosts>',
      'registries that may use plain HTTP or any certificate',
      addItems,
    )
    .option(
      '--protected-namespace <names>',
      'namespaces that keep copied CSVs while copies are disabled',
      addItems,
    )
    .option('--helper-image <reference>', "this program's image, for pulls through a node")
    .option(
      '--bundle-unpack-timeout <duration>',
      'limit for unpacking a bundle (default: 10m)',
      parseMilliseconds,
    )
    .option(
      '--install-plan-retry-timeout <duration>',
      'how long a failing plan is retried (default: 1m)',
      parseMilliseconds,
    )
    .option(
      '--copy-writes-per-second <number>',
      'limit on writes for copied CSVs (default: 1000)',
      parseRate,
    )
    .addOption(roomOption('memory', 'per-namespace', 64))
    .addOption(roomOption('memory', 'total', 160))
    .addOption(roomOption('disk', 'per-namespace', 2048))
    .addOption(roomOption('disk', 'total', 5120))
    .option('--disk-limit <size>', 'size of the temporary directory, such as 16Gi', parseMiB)
    .option('--port <number>', 'port of /metrics, /healthz and /readyz', parsePort, 8080)
    .option('--package-service <name>', 'serve the package API behind this Service')
    .option('--package-port <number>', 'port of the package API', parsePort, 5443)
    .option('--catalog-port <number>', "port of the ClusterCatalogs' content", parsePort, 8443)
    .option(
      '--global-pull-secret <names>',
      'Secrets in --namespace with the logins for ClusterCatalogs',
      addItems,
    )
    .option(
      '--owner-cluster-role <name>',
      'ClusterRole whose deletion also removes the package API',
    )
    .addOption(
      new Option('--log-level <level>', 'least severe level to log')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    );
}

/** A kubelet evicts a pod that passes either limit, and counts its logs and other files too. */
function catalogDiskOf({ diskLimit = Infinity }: ControllerFlags): number | undefined {
  // A node that does not count ephemeral storage gives 0.
  const limit = Math.min(diskLimit, Number(process.env.EPHEMERAL_STORAGE_MIB) || Infinity);
  return limit === Infinity ? undefined : Math.max(Math.floor(0.9 * limit) - LOGS_MIB, 1);
}

export function settingsOf(flags: ControllerFlags, defaults: Settings): Settings {
  const isInPod = Boolean(process.env.KUBERNETES_SERVICE_HOST);
  const { memory, disk } = defaults.catalogRoomMiB;
  const catalogDiskMiB = catalogDiskOf(flags);
  return {
    ...defaults,
    namespace: flags.namespace,
    globalCatalogNamespace: flags.globalCatalogNamespace ?? flags.namespace,
    pull: flags.pull,
    allowedRegistries: flags.allowRegistry ?? [],
    insecureRegistries: flags.insecureRegistry ?? [],
    protectedNamespaces: flags.protectedNamespace ?? [],
    copyWritesPerSecond: flags.copyWritesPerSecond ?? defaults.copyWritesPerSecond,
    catalogDiskMiB,
    catalogRoomMiB: {
      memory: {
        perNamespace: flags.catalogMemoryPerNamespace ?? memory.perNamespace,
        total: flags.catalogMemoryTotal ?? memory.total,
      },
      disk: {
        perNamespace: flags.catalogDiskPerNamespace ?? disk.perNamespace,
        // Tenants leave half to the global namespace.
        total: flags.catalogDiskTotal ?? Math.min(disk.total, (catalogDiskMiB ?? Infinity) / 2),
      },
    },
    helperImage: flags.helperImage,
    ownPod: isInPod ? hostname() : undefined,
    // A pod's temporary directory is its own, and outlasts its containers.
    catalogCacheDirectory: isInPod ? join(tmpdir(), 'catalogs') : undefined,
    bundleUnpackTimeoutMs: flags.bundleUnpackTimeout ?? defaults.bundleUnpackTimeoutMs,
    installPlanRetryMs: flags.installPlanRetryTimeout ?? defaults.installPlanRetryMs,
  };
}

/** A list may be separated by commas, given in several flags, or empty. */
function addItems(text: string, earlier: string[] = []): string[] {
  const items = text.split(',').map((item) => item.trim());
  return [...earlier, ...items.filter(Boolean)];
}

function parseMilliseconds(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== undefined && milliseconds > 0) return milliseconds;
  throw new InvalidArgumentError('Give a positive duration with a unit, such as 90s or 5m.');
}

function parseMiB(text: string): number {
  const [, amount, unit] = /^([1-9]\d*)([MG])i$/.exec(text) ?? [];
  if (amount) return Number(amount) * (unit === 'G' ? 1024 : 1);
  throw new InvalidArgumentError('Give a whole number with Mi or Gi, such as 16Gi.');
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError('Give a port from 0 to 65535.');
}

function parseRate(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}
