import { keyOf, newestVersionFirst, type CatalogEntry } from '@olm-ts/api';
import type { Catalog } from '@olm-ts/catalog';
import { toError } from '@olm-ts/kube';
import type { PullOptions } from '@olm-ts/oci';
import { succeeds, type InstalledOperator } from '@olm-ts/resolver';
import { readEntry } from '@olm-ts/run-bundle/cluster';
import { expandImageTemplate, imageTemplateOf } from '@olm-ts/v0-rules';
import { breakagesOf } from './breakages.ts';
import { isCatalogSource, type Catalogs } from './catalogs.ts';
import type { Finding } from './findings.ts';
import type { Subject } from './subjects.ts';
import { follows, isNewer } from './versions.ts';

/** An upgrade of Kubernetes. `from` and `to` are minor versions. */
export interface Upgrade {
  readonly from: number;
  readonly to: number;
  /** The whole version, for catalog templates. */
  readonly gitVersion: string;
  readonly catalogs: Catalogs;
  readonly pull: PullOptions;
}

const type = 'kubernetes';
const entriesOf = (catalog: Catalog, name = '') =>
  catalog.packages.get(name)?.channels.flatMap(({ entries }) => entries) ?? [];

/** Returns what is wrong for an operator in the catalog that its own turns into, if it is templated. */
async function nextCatalogCheck(subject: Subject, { catalogs, gitVersion }: Upgrade) {
  const [source] = subject.kind === 'Subscription' ? subject.catalogs.filter(isCatalogSource) : [];
  const template = source && imageTemplateOf(source);
  const image = template && expandImageTemplate(template, gitVersion).image;
  if (!image || image === source.spec.image) return () => [];
  const becomes = `CatalogSource ${keyOf(source.metadata)} becomes ${image}`;
  const next = await catalogs.openImage(image).catch((error: Error) => {
    throw new Error(`${becomes}, which cannot be read: ${error.message}`);
  });
  const all = entriesOf(next, subject.package);
  const followed = all.filter((each) => follows(subject, each.channel, each.defaultChannel));
  return (operator: InstalledOperator): string[] => {
    if (all.length === 0) return [`${becomes}, which lacks ${subject.package}.`];
    if (followed.length === 0) return [`${becomes}, which lacks its channel.`];
    const goesOn = followed.some((each) => each.name === operator.name || succeeds(each, operator));
    return goesOn ? [] : [`${becomes}, which has neither ${operator.name} nor an upgrade from it.`];
  };
}

/** The first of `entries` that `isSound`. What was mended stays so, and each look may be a pull. */
async function firstSound<T>(entries: readonly T[], isSound: (entry: T) => Promise<boolean>) {
  let found: T | undefined;
  for (let [low, high] = [0, entries.length - 1]; low <= high;) {
    const middle = (low + high) >> 1;
    const entry = entries[middle] as T;
    if (await isSound(entry)) [found, high] = [entry, middle - 1];
    else low = middle + 1;
  }
  return found;
}

/** What the upgrade would break for one operator, and the lowest version that it would not. */
export async function upgradeFindings(subject: Subject, upgrade: Upgrade): Promise<Finding[]> {
  const { bundle: name, version } = subject;
  if (!name || !version) return [];
  const { catalogs, pull } = upgrade;
  const offered = async () => {
    const opened = await Promise.all(subject.catalogs.map(catalogs.open));
    return opened.flatMap((catalog) =>
      entriesOf(catalog, subject.package).map((entry) => ({ entry, catalog })),
    );
  };
  type Offered = { entry: CatalogEntry; catalog: Catalog };
  const contentOf = ({ entry, catalog }: Offered) => readEntry(entry, catalog, pull);

  const unchecked: Finding[] = [];
  const orNote = <T>(otherwise: T) => {
    return (error: unknown) => {
      unchecked.push({ type, message: toError(error).message, unchecked: true });
      return otherwise;
    };
  };
  async function installedContent() {
    if (subject.content) return subject.content;
    const found = (await offered()).find(({ entry }) => entry.name === name);
    if (!found) throw new Error(`No catalog has ${name}, so its manifests are not known.`);
    return contentOf(found);
  }
  const inNextCatalog = await nextCatalogCheck(subject, upgrade).catch(orNote(() => []));
  const content = await installedContent().catch(orNote(undefined));
  const problems = [
    ...(content ? breakagesOf(content, upgrade) : []),
    ...inNextCatalog({ name, version, properties: [] }),
  ];
  if (problems.length === 0) return unchecked;

  async function wayOut() {
    const newer = (await offered())
      .filter(({ entry }) => isNewer(entry.version, version ?? ''))
      .sort((a, b) => newestVersionFirst(b.entry.version, a.entry.version));
    const isOwn = ({ entry }: Offered) => follows(subject, entry.channel, entry.defaultChannel);
    const isSound = async (each: Offered) =>
      inNextCatalog(each.entry).length === 0 &&
      breakagesOf(await contentOf(each), upgrade).length === 0;
    const { entry } =
      (await firstSound(newer.filter(isOwn), isSound)) ?? (await firstSound(newer, isSound)) ?? {};
    const text = entry
      ? `Upgrade to ${entry.version}, in channel ${entry.channel}, first.`
      : 'No version in its catalog mends that.';
    return { text, mendedBy: entry?.version };
  }
  const { text, mendedBy } = await wayOut().catch((error: Error) => ({
    text: `Which version mends that is not known. ${error.message}`,
    mendedBy: undefined,
  }));
  return [{ type, message: [...problems, text].join(' '), mendedBy }, ...unchecked];
}
