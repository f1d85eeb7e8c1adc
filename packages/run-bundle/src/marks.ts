import type { CatalogSource, KubeObject, Subscription } from '@olm-ts/api';
import { boundedName, contentHash } from '@olm-ts/naming';

// The names are operator-sdk's, which scripts and Makefiles already wait on.
export const CHANNEL = 'operator-sdk-run-bundle';
export const GROUP_NAME = 'operator-sdk-og';

const MANAGED_BY = 'app.kubernetes.io/managed-by';
const PACKAGE_LABEL = 'run.olm-ts.dev/package';

/** On a Subscription: the hash of the bundle that it was last told to install. */
export const CONTENT_ANNOTATION = 'run.olm-ts.dev/content';
/** On a CatalogSource: the hash of the bundle behind each CSV, as `csv=hash,…`. */
export const CONTENTS_ANNOTATION = 'run.olm-ts.dev/contents';
/** On a CatalogSource: every package in it, comma-separated. */
export const PACKAGES_ANNOTATION = 'run.olm-ts.dev/packages';
/** On a CatalogSource: the first chunk of its catalog. */
export const CHUNK_ANNOTATION = 'run.olm-ts.dev/chunk';

export const MADE_BY_RUN = { [MANAGED_BY]: 'olm-run' };

/** One package in one namespace: what a run installs and a cleanup removes. */
export interface Install {
  readonly package: string;
  readonly namespace: string;
}

export function runLabels(install: Install): Record<string, string> {
  return { ...MADE_BY_RUN, [PACKAGE_LABEL]: boundedName([install.package]) };
}

export function isMadeByRun({ metadata }: KubeObject): boolean {
  return metadata.labels?.[MANAGED_BY] === MADE_BY_RUN[MANAGED_BY];
}

/** Whether olm-run or operator-sdk made a CatalogSource. No other is ever changed or deleted. */
export function isRunCatalog(source: CatalogSource): boolean {
  return isMadeByRun(source) || source.spec.publisher === 'operator-sdk';
}

/** The hash of the bundle that a run gave for each CSV. The Subscription knows only the latest. */
export function contentsOf(
  source: CatalogSource | undefined,
  subscription: Subscription | undefined,
): Map<string, string> {
  const latest = subscription?.metadata.annotations?.[CONTENT_ANNOTATION];
  const pairs = [
    ...(latest ? [`${subscription.spec.startingCSV}=${latest}`] : []),
    ...(source?.metadata.annotations?.[CONTENTS_ANNOTATION]?.split(',') ?? []),
  ];
  return new Map(pairs.map((pair) => pair.split('=') as [string, string]));
}

export function catalogName(install: Install): string {
  return boundedName([`${install.package}-catalog`]);
}

/** `catalog-<package>-<hash>`, for a part of a catalog. It starts with a letter, as a Service must. */
export function partName(install: Install, content: unknown): string {
  const prefix = `catalog-${install.package}`;
  const maxLength = Math.min(prefix.length + 14, 63);
  return boundedName([prefix, contentHash(content)], { maxLength });
}

export function subscriptionName(csvName: string): string {
  return boundedName([`${csvName.replace(/[^a-z0-9]+/gi, '-').toLowerCase()}-sub`]);
}

export function usesRunCatalog({ spec }: Subscription, install: Install): boolean {
  return spec.source === catalogName(install) && spec.sourceNamespace === install.namespace;
}
