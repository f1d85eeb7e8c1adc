import { keyOf } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import { loadCatalog, type Catalog } from '@olm-ts/catalog';
import { toError } from '@olm-ts/kube';
import type { PullOptions } from '@olm-ts/oci';
import { resolve, type ResolverCatalog } from '@olm-ts/resolver';
import { catalogNamespaces } from '@olm-ts/v0-rules';
import type { ClusterTask } from '../cluster/cluster-task.ts';
import { openSource, sourcesIn } from '../cluster/offers.ts';
import { asInstalled, csvsOfPackage, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import { readEntry } from '../install/dependencies.ts';
import { parseSubscription } from '../preview/namespace-requests.ts';

interface Sources {
  readonly namespace: string;
  readonly catalogs?: readonly string[] | undefined;
  readonly catalogNamespace?: string | undefined;
  readonly pull?: PullOptions | undefined;
}

type Offer = Omit<ResolverCatalog, 'entries'> & { readonly open: () => Promise<Catalog> };

async function offersOf(
  task: ClusterTask,
  sources: Sources,
  snapshot: Snapshot,
  pull: PullOptions,
): Promise<Offer[]> {
  const { namespace, catalogs = [], catalogNamespace = 'olm' } = sources;
  if (catalogs.length > 0)
    return catalogs.map((name, index) => ({
      name,
      priority: -index,
      open: () => loadCatalog(name, pull),
    }));
  const visible = catalogNamespaces(namespace, catalogNamespace, snapshot.operatorGroups);
  return (await sourcesIn(task, visible)).map((source) => ({
    name: source.metadata.name,
    namespace: source.metadata.namespace,
    priority: source.spec.priority,
    open: () => openSource(task, source, pull),
  }));
}

/** The bundles that a first install of `package[/channel][@version]` would take in a namespace. */
export async function bundlesOfPackage(
  task: ClusterTask,
  target: string,
  sources: Sources,
  snapshot: Snapshot,
): Promise<{ name: string; bundles: Bundle[] }> {
  const { namespace } = sources;
  const { signal } = task;
  const pull = { ...sources.pull, signal };
  const asked = parseSubscription(target);
  const { spec } = snapshot.subscriptions.find((each) => each.spec.name === asked.package) ?? {};
  const elsewhere = spec?.sourceNamespace === namespace ? undefined : spec?.sourceNamespace;
  const catalogNamespace = sources.catalogNamespace ?? elsewhere;

  const opened = new Map<Offer, Catalog>();
  try {
    const unread = [];
    for (const offer of await offersOf(task, { ...sources, catalogNamespace }, snapshot, pull)) {
      task.step(`Reading catalog ${offer.name}`);
      try {
        opened.set(offer, await offer.open());
      } catch (error) {
        if (signal.aborted || sources.catalogs?.length) throw error;
        unread.push(`CatalogSource ${keyOf(offer)} could not be read: ${toError(error).message}`);
      }
    }
    unread.forEach(task.warn);
    const own = csvsOfPackage(snapshot, asked.package);
    const request = {
      namespace,
      catalogs: [...opened].map(([offer, { entries }]) => ({ ...offer, entries })),
      installed: asInstalled(snapshot.csvs.filter((csv) => !own.includes(csv))),
      subscriptions: [
        {
          ...asked,
          channel: asked.channel ?? spec?.channel,
          version: asked.version ?? spec?.version,
          source: [...opened.keys()].find(({ name }) => name === spec?.source)?.name,
        },
      ],
    };
    const { groups } = await resolve(request, { signal });
    const outcome = groups.find(({ subscriptions }) => subscriptions.length > 0);
    if (!outcome?.ok) {
      const cause =
        opened.size > 0 ? outcome?.message : `No catalog of namespace ${namespace} could be read.`;
      const remedy =
        'Name a catalog with --catalog, or subscribe first: the waiting plan is then read.';
      throw new RunError('NOT_RESOLVABLE', `${cause}\n${remedy}`);
    }
    const catalogs = [...opened.values()];
    const bundles = outcome.install.flatMap(({ entry }) =>
      catalogs
        .filter(({ entries }) => entries.includes(entry))
        .map((catalog) => readEntry(entry, catalog, pull)),
    );
    return { name: asked.package, bundles: await Promise.all(bundles) };
  } finally {
    await Promise.all([...opened.values()].map((catalog) => catalog.close()));
  }
}
