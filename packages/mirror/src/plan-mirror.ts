import { basename, resolve } from 'node:path';
import { compareText, groupBy, isDnsLabel, type CatalogEntry } from '@olm-ts/api';
import { bundleFromManifests, pullBundle, relatedImagesOf } from '@olm-ts/bundle';
import { catalogFromBytes, describeProblem, type BundleDocument } from '@olm-ts/catalog';
import { formatReference, openImage, parseReference, type Reference } from '@olm-ts/oci';
import { openTree } from '@olm-ts/oci/copy';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import { catalogImage } from './catalog/catalog-image.ts';
import { filterDocument, hasSchema } from './catalog/filter-package.ts';
import { withSourceCatalog, type SourceCatalog } from './catalog/source-catalog.ts';
import { chooseBundles } from './choose/choose-bundles.ts';
import type { PackageRequest } from './choose/chooser.ts';
import type { InstalledSource } from './choose/installed.ts';
import { invalidOption, unresolvable } from './errors.ts';
import { forPlatforms, ImageCollector, type ImageChoices } from './image-collector.ts';
import type { MirrorPlan, PlannedCatalog, PlannedImage, Signer } from './plan.ts';
import type { TaskOptions } from './task.ts';

export interface CatalogRequest extends Pick<ImageChoices, 'platforms'> {
  /** An image or a directory. */
  readonly catalog: string;
  /** A package named `*` stands for all. With none, those that are installed are taken. */
  readonly packages: readonly PackageRequest[];
  /** By package. Each must be among the channels that are taken. */
  readonly defaultChannels?: ReadonlyMap<string, string> | undefined;
  /** Of the CatalogSource. The default is the last part of the image's name. */
  readonly name?: string | undefined;
  /** Where in the mirror the catalog goes, if not under its own path and tag. */
  readonly target?: Partial<Pick<Reference, 'repository' | 'tag'>> | undefined;
}

export interface PlanOptions extends TaskOptions, ImageChoices {
  readonly catalogs: readonly CatalogRequest[];
  readonly additionalImages?: readonly string[] | undefined;
  readonly installed?: readonly InstalledSource[] | undefined;
  /** Goes into the far side's policy. Give `checkImage` too, to have it checked on this side. */
  readonly signer?: Signer | undefined;
}

/** The tag stays, since a mirror of the source may serve only tags. */
const pinned = (image: string, digest: string) =>
  formatReference({ ...parseReference(image), digest });

const labelOf = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 50)
    .replace(/^-|-$/g, '') || 'catalog';

async function choose(source: SourceCatalog, request: CatalogRequest, options: PlanOptions) {
  const { installed = [], signal, onProgress } = options;
  const all = [...source.packages.keys()];
  const packages = request.packages.flatMap((each) =>
    each.package === '*' ? all.map((name) => ({ ...each, package: name, optional: true })) : each,
  );
  for (const { file, line, ...problem } of source.problems) {
    const message = `${request.catalog}: ${describeProblem(problem)}`;
    if (packages.some((each) => each.package === problem.package)) throw unresolvable(message);
    onProgress?.({ type: 'warning', message });
  }
  const installations =
    installed.length === 0
      ? []
      : await (
          await import('./choose/installed.ts')
        ).readInstallations(installed, source.entries, packages, signal);
  const { entries, warnings } = await chooseBundles(
    source.entries,
    { packages, installations },
    signal,
  );
  const chosen = groupBy(entries, (entry) => entry.package);
  const running = installations.flatMap(({ subscriptions }) => subscriptions);
  const left = [...new Set(running.map((each) => each.package))].filter(
    (name) => !chosen.has(name),
  );
  const notes = left.map(
    (name) => `${name} is installed, but is not mirrored. Name it to keep it.`,
  );
  for (const message of [...warnings, ...notes]) onProgress?.({ type: 'warning', message });

  for (const [name, defaultChannel] of request.defaultChannels ?? []) {
    const own = chosen.get(name) ?? [];
    if (!own.some(({ channel }) => channel === defaultChannel)) {
      throw invalidOption(
        `The default channel ${defaultChannel} of ${name} is not mirrored. Add it.`,
      );
    }
    chosen.set(
      name,
      own.map((entry) => ({ ...entry, defaultChannel })),
    );
  }
  return chosen;
}

/** The files of the smaller catalog by package, checked as a cluster would, and its bundles. */
async function filterCatalog(source: SourceCatalog, chosen: ReadonlyMap<string, CatalogEntry[]>) {
  const files = new Map<string, Buffer>();
  const bundles: Omit<BundleDocument, 'properties'>[] = [];
  for (const [name, entries] of chosen) {
    const lines = [];
    for await (const found of source.documentsOf(name)) {
      const document = filterDocument(found, entries);
      if (!document) continue;
      lines.push(Buffer.from(`${JSON.stringify(document)}\n`));
      if (!hasSchema(document, 'olm.bundle')) continue;
      const { properties, ...bundle } = document;
      bundles.push(bundle);
    }
    files.set(name, Buffer.concat(lines));
  }
  const smaller = await catalogFromBytes(Buffer.concat([...files.values()]));
  await smaller.close();
  for (const problem of smaller.problems) {
    throw unresolvable(`The smaller catalog would be invalid: ${describeProblem(problem)}`);
  }
  return { files, bundles };
}

async function planCatalog(
  request: CatalogRequest,
  collector: ImageCollector,
  options: PlanOptions,
) {
  const { catalog, platforms = options.platforms ?? [] } = request;
  // Each is checked once, as its manifest is opened. It is then read by that digest.
  const checked = { ...options, checkImage: undefined };
  options.onProgress?.({ type: 'step', message: `Reading ${catalog}` });
  const whole =
    (await sourceKindOf(catalog)) === 'image' && (await openTree(catalog, options)).tree;
  const location = whole ? pinned(catalog, whole.digest) : catalog;

  const { files, bundles } = await withSourceCatalog(location, checked, async (source) => {
    const chosen = await choose(source, request, options);
    const filtered = await filterCatalog(source, chosen);
    // The far side's policy exempts the smaller catalog, with all that is inside it.
    const inline = filtered.bundles.find(({ image }) => !image);
    if (inline && !whole && options.checkImage) {
      throw invalidOption(
        `Neither ${inline.name} nor ${catalog} is an image, so it has no signature to check. ` +
          'Name a signed catalog image, or no signer.',
      );
    }
    options.onProgress?.({
      type: 'step',
      message: `Finding the images of ${filtered.bundles.length} bundles`,
    });

    /** A catalog need not list the images that a bundle's Deployments run, so the bundle is read. */
    async function imagesIn({ name, package: owner, image }: (typeof filtered.bundles)[number]) {
      if (image) {
        const tree = await collector.add(image, 'bundle', name);
        const read = async (digest: string) =>
          relatedImagesOf({ csv: (await pullBundle(pinned(image, digest), checked)).csv });
        return tree && collector.attempt(image, name, () => read(tree.digest));
      }
      const entry = chosen.get(owner)?.find((each) => each.name === name);
      const manifests = (entry && (await source.manifestsOf(entry))) ?? [];
      return relatedImagesOf(bundleFromManifests(manifests, { package: owner }));
    }
    await Promise.all(
      filtered.bundles.map(async (bundle) => {
        const related = [...(bundle.relatedImages ?? []), ...((await imagesIn(bundle)) ?? [])];
        const others = related.filter(({ image }) => image && image !== bundle.image);
        await Promise.all(
          others.map(({ image }) => collector.add(image, 'related', bundle.name, platforms)),
        );
      }),
    );
    return filtered;
  });

  const base = whole
    ? { tree: forPlatforms(catalog, whole, platforms), image: await openImage(location, checked) }
    : undefined;
  const { tree, extractFrom } = await catalogImage(base, files);
  const own = parseReference(whole ? catalog : `localhost/${labelOf(basename(resolve(catalog)))}`);
  const { repository = own.repository, tag = own.tag ?? 'latest' } = request.target ?? {};
  const reference = formatReference(parseReference(`${own.registry}/${repository}:${tag}`));
  const image: PlannedImage = { reference, role: 'catalog', derived: true, tree };
  const planned: PlannedCatalog = {
    name: request.name ?? labelOf(basename(repository) + (tag === 'latest' ? '' : `-${tag}`)),
    reference,
    digest: tree.digest,
    extractFrom,
    bundles: bundles.map(({ name, image }) => ({ name, image: image || undefined })),
    signer: options.signer,
  };
  return { image, planned };
}

/**
 * Chooses bundles, builds the smaller catalogs in memory, and finds every image that they need.
 * Nothing is written.
 */
export async function planMirror(options: PlanOptions): Promise<MirrorPlan> {
  for (const { name } of options.catalogs) {
    if (name === undefined || isDnsLabel(name)) continue;
    throw invalidOption(
      `"${name}" cannot name a CatalogSource. Use up to 63 of a-z, 0-9 and inner hyphens.`,
    );
  }
  const collector = new ImageCollector(options);
  const catalogs = [];
  for (const request of options.catalogs) {
    const { image, planned } = await planCatalog(request, collector, options);
    for (const { planned: other } of catalogs) {
      if (other.name !== planned.name && other.reference !== planned.reference) continue;
      throw invalidOption(`Two catalogs would be ${planned.name}. Give one another targetCatalog.`);
    }
    catalogs.push({ image, planned });
  }
  const { additionalImages = [], onProgress } = options;
  await Promise.all(
    additionalImages.map((image) => collector.add(image, 'related', 'additionalImages')),
  );
  if (collector.keptWhole.size > 0) {
    const message = `${collector.keptWhole.size} images keep all their platforms, since a digest or a signature covers them all.`;
    onProgress?.({ type: 'warning', message });
  }
  const found = [...collector.images.values()].sort((a, b) =>
    compareText(a.reference, b.reference),
  );
  return {
    catalogs: catalogs.map(({ planned }) => planned),
    images: [...found, ...catalogs.map(({ image }) => image)],
    missing: collector.missing.sort((a, b) => compareText(a.image, b.image)),
  };
}
