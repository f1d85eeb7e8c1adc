import type { CatalogEntry } from '@olm-ts/api';
import { describeProblem, loadCatalog, type CacheOptions } from '@olm-ts/catalog';
import type { PullOptions } from '@olm-ts/oci';
import {
  upgradePath,
  type Failure,
  type ResolverCatalog,
  type ResolveRequest,
  type SubscriptionOutcome,
  type SubscriptionRequest,
  type UpgradePath,
} from '@olm-ts/resolver';
import { invalidOption } from '../errors.ts';
import {
  findInstalled,
  namespaceRequests,
  parseCatalog,
  parseSubscription,
  type NamespaceRequest,
} from './namespace-requests.ts';
import { readObjectFiles } from './object-files.ts';
import type { ExtensionPreview } from './preview-extensions.ts';

export interface PreviewOptions extends PullOptions, Pick<CacheOptions, 'cache'> {
  /** Each `[name=]directory-or-image`. Earlier ones have the higher priority. */
  readonly catalogs: readonly string[];
  /** Each `package[/channel][@version]`. */
  readonly subscriptions?: readonly string[];
  /** YAML or JSON files of Subscriptions, ClusterServiceVersions, OperatorGroups and v1's kinds. */
  readonly files?: readonly string[];
  /** Each a bundle's name or `package@version`. */
  readonly installed?: readonly string[];
  /** For `subscriptions`, `installed`, and objects that name none. */
  readonly namespace?: string;
}

export type PreviewedBundle = Omit<
  UpgradePath['steps'][number][number],
  'entry' | 'alreadyInstalled'
> & {
  readonly image?: string;
};

export interface NamespacePreview {
  readonly namespace: string;
  /** What each resolution in turn would install. */
  readonly steps: readonly (readonly PreviewedBundle[])[];
  /** Where each Subscription that resolves ends up. */
  readonly outcomes: readonly SubscriptionOutcome[];
  readonly failures: readonly (Failure & { readonly subscriptions: readonly string[] })[];
}

export interface Preview {
  readonly ok: boolean;
  readonly namespaces: readonly NamespacePreview[];
  readonly extensions: readonly ExtensionPreview[];
  readonly warnings: readonly string[];
}

/** Shows what Subscriptions and ClusterExtensions would install, upgrade by upgrade. It needs no cluster. */
export async function previewResolution(options: PreviewOptions): Promise<Preview> {
  const { files = [], installed = [], namespace, signal } = options;
  const subscriptions = (options.subscriptions ?? []).map(parseSubscription);
  const objects = await readObjectFiles(files, namespace ?? 'default', signal);
  if (subscriptions.length + objects.Subscription.length + objects.ClusterExtension.length === 0) {
    const cause =
      files.length > 0
        ? `${files.join(', ')} holds no Subscription or ClusterExtension`
        : 'There is nothing to resolve';
    throw invalidOption(`${cause}. Name a package, or a file of Subscriptions with -f.`);
  }

  const { catalogs, warnings } = await loadCatalogs(options);
  const entries = catalogs.flatMap((catalog) => catalog.entries);
  const additions = {
    namespace,
    subscriptions,
    installed: installed.map((each) => findInstalled(each, entries)),
  };
  const namespaces = [];
  for (const request of await namespaceRequests(objects, additions, entries)) {
    const pointed = pointAtCatalogs(request, catalogs, options.catalogs);
    const path = await upgradePath(pointed, { signal });
    if (request.hidesGlobal) {
      warnings.push(
        `The OperatorGroup of ${request.namespace} excludes global catalogs, so only those of Subscriptions with sourceNamespace ${request.namespace} are used.`,
      );
    }
    if (path.loops) {
      warnings.push(
        `Upgrades in ${request.namespace} go round in a circle. Correct the skipRange that covers a newer version.`,
      );
    }
    warnings.push(...new Set(path.steps.flat().flatMap(({ entry }) => deprecationsOf(entry))));
    namespaces.push(previewOf(request.namespace, path));
  }
  const hasUnnamed = options.catalogs.some((text) => !parseCatalog(text).name);
  // v1's rules bring a schema library, which takes longer to load than a resolution does.
  const v1 =
    objects.ClusterExtension.length > 0 ? await import('./preview-extensions.ts') : undefined;
  const extensions =
    (await v1?.previewExtensions(
      objects.ClusterExtension,
      { catalogs, hasUnnamed, declared: objects.ClusterCatalog, installed: additions.installed },
      namespaces
        .flatMap(({ outcomes }) => outcomes.map(({ operator }) => operator))
        .flatMap(({ name }) => entries.find((each) => each.name === name) ?? []),
    )) ?? [];
  for (const { name, requires } of extensions.filter((each) => each.requires.length > 0))
    warnings.push(
      `ClusterExtension ${name} waits until the cluster has ${requires.join(' and ')}.`,
    );
  const ok =
    namespaces.every(({ failures }) => failures.length === 0) &&
    extensions.every(({ failure }) => !failure);
  return { ok, namespaces, extensions, warnings };
}

async function loadCatalogs(options: PreviewOptions) {
  const catalogs: ResolverCatalog[] = [];
  const warnings: string[] = [];
  for (const [index, text] of options.catalogs.entries()) {
    const { location, name = index === 0 ? 'catalog' : `catalog-${index + 1}` } =
      parseCatalog(text);
    const catalog = await loadCatalog(location, options);
    await catalog.close();
    catalogs.push({ name, namespace: 'olm', priority: -index, entries: catalog.entries });
    warnings.push(...catalog.problems.map((problem) => `${location}: ${describeProblem(problem)}`));
  }
  return { catalogs, warnings };
}

/**
 * A file's `source` is a name on some cluster, so a catalog that was given no name may serve it.
 * Every catalog counts as global, unless a Subscription asks for it in its own namespace.
 */
function pointAtCatalogs(
  { namespace, subscriptions, installed, hidesGlobal }: NamespaceRequest,
  catalogs: readonly ResolverCatalog[],
  given: readonly string[],
): ResolveRequest {
  const names = given.map((text) => parseCatalog(text).name);
  const sourceOf = ({ source }: SubscriptionRequest) =>
    !names.includes(source) && names.includes(undefined) ? undefined : source;
  const served = subscriptions.filter(
    ({ sourceNamespace = namespace }) => !hidesGlobal || sourceNamespace === namespace,
  );
  const own = catalogs.filter((_, index) => served.some((each) => sourceOf(each) === names[index]));
  return {
    namespace,
    installed,
    catalogs: hidesGlobal ? own.map((each) => ({ ...each, namespace })) : catalogs,
    subscriptions: subscriptions.map((each) =>
      served.includes(each)
        ? { ...each, source: sourceOf(each), sourceNamespace: undefined }
        : each,
    ),
  };
}

function deprecationsOf({ name, package: packageName, channel, deprecations = {} }: CatalogEntry) {
  const subjects = { package: packageName, channel: `${packageName}/${channel}`, bundle: name };
  return (['package', 'channel', 'bundle'] as const).flatMap((scope) =>
    deprecations[scope]
      ? `The ${scope} ${subjects[scope]} is deprecated: ${deprecations[scope].trim()}`
      : [],
  );
}

function previewOf(namespace: string, { steps, end }: UpgradePath): NamespacePreview {
  return {
    namespace,
    steps: steps.map((step) =>
      step.map(({ entry, alreadyInstalled, ...rest }) => ({ ...rest, image: entry.image })),
    ),
    outcomes: end.groups.flatMap((group) => (group.ok ? group.outcomes : [])),
    failures: end.groups.filter((group) => !group.ok),
  };
}
