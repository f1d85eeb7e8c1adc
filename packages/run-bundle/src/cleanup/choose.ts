import type { CatalogSource, ClusterServiceVersion, Subscription } from '@olm-ts/api';
import { dependentsOf } from '@olm-ts/resolver';
import { asInstalled, csvsOfPackage, named, type Snapshot } from '../cluster/snapshot.ts';
import {
  catalogName,
  isRunCatalog,
  PACKAGES_ANNOTATION,
  usesRunCatalog,
  type Install,
} from '../marks.ts';

export interface Leaving {
  readonly source: CatalogSource | undefined;
  readonly subscriptions: readonly Subscription[];
  /** The package, and the dependencies that its runs brought. */
  readonly packages: readonly string[];
  readonly csvs: readonly ClusterServiceVersion[];
  /** Dependencies that the run installed, and that another operator has come to need. */
  readonly needed: readonly ClusterServiceVersion[];
  /** A Subscription to the package that no run made. Its operator is left alone. */
  readonly foreign: Subscription | undefined;
}

/** What the runs of a package made in a namespace. The CatalogSource, deleted last, is the record. */
export async function chooseLeaving(install: Install, snapshot: Snapshot): Promise<Leaving> {
  const found = named(snapshot.catalogSources, install.namespace, catalogName(install));
  const source = found && isRunCatalog(found) ? found : undefined;
  const subscriptions =
    found && !source ? [] : snapshot.subscriptions.filter((each) => usesRunCatalog(each, install));
  const staying = snapshot.subscriptions.filter((each) => !subscriptions.includes(each));

  const recorded = source
    ? (source.metadata.annotations?.[PACKAGES_ANNOTATION]?.split(',') ?? [install.package])
    : [];
  const packages = [
    ...new Set([...recorded, ...subscriptions.map(({ spec }) => spec.name)]),
  ].filter((name) => !staying.some(({ spec }) => spec.name === name));
  const own = packages.includes(install.package) ? csvsOfPackage(snapshot, install.package) : [];
  const dependencies = packages
    .filter((name) => name !== install.package)
    .flatMap((name) => csvsOfPackage(snapshot, name));

  const dependents = await dependentsOf(
    dependencies.map(({ metadata }) => metadata.name),
    asInstalled(snapshot.csvs.filter((csv) => !own.includes(csv))),
  );
  // They may need each other, so they stay or go together.
  const needed = dependents.length > 0 ? dependencies : [];
  return {
    source,
    subscriptions,
    packages,
    csvs: [...own, ...dependencies.filter((csv) => !needed.includes(csv))],
    needed,
    foreign: staying.find(({ spec }) => spec.name === install.package),
  };
}
