import { parseTolerantVersion, type CatalogEntry, type KubeObject } from '@olm-ts/api';
import type { InstalledOperator, SubscriptionRequest } from '@olm-ts/resolver';
import { invalidOption } from '../errors.ts';
import type { FileObjects } from './object-files.ts';

type V0Objects = Omit<FileObjects, 'ClusterExtension' | 'ClusterCatalog'>;

export interface NamespaceRequest {
  readonly namespace: string;
  readonly subscriptions: readonly SubscriptionRequest[];
  readonly installed: readonly InstalledOperator[];
  readonly hidesGlobal: boolean;
}

/** What the command line adds to the files, all in one namespace. */
export interface Additions {
  readonly namespace: string | undefined;
  readonly subscriptions: readonly SubscriptionRequest[];
  readonly installed: readonly InstalledOperator[];
}

/** One request for each namespace that has a Subscription, as they are resolved apart. */
export async function namespaceRequests(
  objects: V0Objects,
  additions: Additions,
  entries: readonly CatalogEntry[],
): Promise<NamespaceRequest[]> {
  const inFiles = new Set(objects.Subscription.map(({ metadata }) => metadata.namespace));
  const [only, ...others] = inFiles;
  const addedTo = additions.namespace ?? (only && others.length === 0 ? only : 'default');

  const requests = [];
  for (const namespace of [...new Set([...inFiles, addedTo])].sort()) {
    const request = await fromFiles(objects, namespace, entries);
    requests.push(namespace === addedTo ? withAdditions(request, additions) : request);
  }
  return requests.filter(({ subscriptions }) => subscriptions.length > 0);
}

async function fromFiles(objects: V0Objects, namespace: string, entries: readonly CatalogEntry[]) {
  const { OperatorGroup, Subscription, ClusterServiceVersion } = objects;
  if (OperatorGroup.length + Subscription.length + ClusterServiceVersion.length === 0)
    return { namespace, subscriptions: [], installed: [], hidesGlobal: false };
  // These take longer to load than a resolution does.
  const { hidesGlobalCatalogs, viewNamespace } = await import('@olm-ts/v0-rules');
  const here = ({ metadata }: KubeObject) => metadata.namespace === namespace;
  // With no catalogs the view asks for no repair: without the plans, it could not tell if one is due.
  const { request, progress, groups, setAside } = viewNamespace({
    namespace,
    groups: OperatorGroup.filter(here),
    catalogs: [],
    subscriptions: Subscription.filter(here),
    csvs: ClusterServiceVersion.filter(here),
    plans: [],
    hasCrd: () => true,
    planRetryMs: 0,
    now: new Date(),
  });
  for (const [name, { message }] of setAside)
    throw invalidOption(`Subscription ${namespace}/${name}: ${message}`);
  // A Subscription that was exported without its CSV still says what is installed.
  const omitted = progress.map(({ csv, subscription }) =>
    csv ? undefined : subscription.status?.installedCSV,
  );
  return {
    namespace,
    subscriptions: request.subscriptions.map((each, index) => ({
      ...each,
      installedCSV: each.installedCSV ?? omitted[index],
    })),
    installed: [
      ...request.installed,
      ...omitted.flatMap((name) => (name ? findInstalled(name, entries) : [])),
    ],
    hidesGlobal: hidesGlobalCatalogs(groups),
  };
}

function withAdditions(request: NamespaceRequest, additions: Additions): NamespaceRequest {
  const subscriptions = [...request.subscriptions, ...additions.subscriptions].map((each) => {
    const installed = additions.installed.find((operator) => operator.package === each.package);
    return { ...each, installedCSV: each.installedCSV ?? installed?.name };
  });
  return { ...request, subscriptions, installed: [...request.installed, ...additions.installed] };
}

/** `package[/channel][@version]`. */
export function parseSubscription(text: string): SubscriptionRequest {
  const [, name, channel, version] = /^([^/@]+)(?:\/([^@]+))?(?:@(.+))?$/.exec(text) ?? [];
  if (!name) {
    throw invalidOption(
      `"${text}" is not a subscription. Write package[/channel][@version], or name a file with -f.`,
    );
  }
  return { package: name, channel, version };
}

/** `[name=]directory-or-image`. */
export function parseCatalog(text: string): { name?: string; location: string } {
  const [, name, location = text] = /^([a-z\d][a-z\d.-]*)=(.+)$/.exec(text) ?? [];
  return { name, location };
}

/** A bundle's name, or `package@version`, which may also be one that the catalogs have dropped. */
export function findInstalled(text: string, entries: readonly CatalogEntry[]): InstalledOperator {
  const [, name, written = ''] = /^([^@]+)@v?(.+)$/.exec(text) ?? [];
  const entry = entries.find((each) =>
    name ? each.package === name && each.version === written : each.name === text,
  );
  if (entry) return entry;
  if (name && parseTolerantVersion(written)) {
    return { name: `${name}.v${written}`, package: name, version: written, properties: [] };
  }
  throw invalidOption(
    `No catalog has the installed bundle "${text}". Give it as --installed package@1.2.3, ` +
      'or add its ClusterServiceVersion with -f.',
  );
}
