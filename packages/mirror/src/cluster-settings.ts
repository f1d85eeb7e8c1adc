import { posix } from 'node:path';
import { kinds, typeMeta, v1Kinds } from '@olm-ts/api';
import { formatDocument } from '@olm-ts/catalog';
import { formatReference, isReference, parseReference, type Reference } from '@olm-ts/oci';
import type { MirrorPlan, PlannedCatalog } from './plan.ts';
import { inMirror } from './transfer/registry.ts';

export interface SettingsOptions {
  /** `host[/prefix]`, as the cluster reaches it. */
  readonly mirror: string;
  readonly plainHttp?: boolean | undefined;
  /** Of the CatalogSources. The default is `olm`. */
  readonly namespace?: string | undefined;
}

const yaml = (objects: readonly object[]) =>
  objects.map((each) => formatDocument(each, 'yaml')).join('');
const nameOf = ({ registry, repository }: Reference) => `${registry}/${repository}`;
const distinct = (texts: readonly string[]) => [...new Set(texts)].sort();

/** One rule for each parent of a repository. A whole host would send unrelated pulls to the mirror. */
function mirrorRules(images: readonly Reference[], mirror: string) {
  const parentOf = ({ repository }: Reference) =>
    repository.includes('/') ? posix.dirname(repository) : repository;
  return distinct(images.map((image) => `${image.registry}/${parentOf(image)}`))
    .map((source) => ({ source, mirrors: [mirror + source.slice(source.indexOf('/'))] }))
    .filter(({ source, mirrors }) => !mirrors.includes(source));
}

/**
 * Bundles keep their names and signatures, so their publisher's rule holds as it did. Nobody signed
 * the smaller catalog, so its one digest is let through, and all else in its repository is not.
 */
function policyRules({ signer, bundles }: PlannedCatalog, catalog: Reference) {
  if (!signer) return [];
  const images = bundles.flatMap(({ image = '' }) =>
    isReference(image) ? parseReference(image) : [],
  );
  return [
    { scopes: distinct([...images, catalog].map(nameOf)), ...signer },
    { scopes: [formatReference(catalog)], allowUnsigned: true },
  ];
}

function hostsFile({ mirror, plainHttp }: SettingsOptions): string {
  const [host, ...prefix] = mirror.split('/');
  const url = [`${plainHttp ? 'http' : 'https'}://${host}`, 'v2', ...prefix].join('/');
  return `[host."${url}"]\n  capabilities = ["pull", "resolve"]\n  override_path = true\n`;
}

function mirrorSet(by: 'Digest' | 'Tag', name: string, rules: readonly object[]) {
  const header = { apiVersion: 'config.openshift.io/v1', kind: `Image${by}MirrorSet` };
  return rules.length > 0
    ? [{ ...header, metadata: { name }, spec: { [`image${by}Mirrors`]: rules } }]
    : [];
}

/** The files that point a cluster at a mirror, by their relative paths. */
export function clusterSettings(plan: MirrorPlan, options: SettingsOptions): Map<string, string> {
  const { mirror, namespace = 'olm', plainHttp = false } = options;
  const pulled = plan.images
    .filter(({ role }) => role === 'bundle' || role === 'related')
    .map(({ reference }) => parseReference(reference));
  const catalogs = plan.catalogs.map((catalog) => {
    const place = {
      ...inMirror(catalog.reference, mirror),
      tag: undefined,
      digest: catalog.digest,
    };
    return { ...catalog, image: formatReference(place), policy: policyRules(catalog, place) };
  });
  const registryMirrors = mirrorRules(pulled, mirror);
  const imagePolicy = catalogs.flatMap(({ policy }) => policy);
  const setName = `olm-mirror-${catalogs[0]?.name ?? 'images'}`;

  const config = {
    ...typeMeta(kinds.OLMConfig),
    metadata: { name: 'cluster' },
    spec: { registryMirrors, ...(imagePolicy.length > 0 && { imagePolicy }) },
  };
  const sources = catalogs.map(({ name, image, extractFrom: catalogDir }) => ({
    ...typeMeta(kinds.CatalogSource),
    metadata: { name, namespace },
    spec: {
      sourceType: 'grpc',
      image,
      ...(catalogDir && { grpcPodConfig: { extractContent: { catalogDir } } }),
    },
  }));
  const clusterCatalogs = catalogs.map(({ name, image }) => ({
    ...typeMeta(v1Kinds.ClusterCatalog),
    metadata: { name },
    spec: { source: { type: 'Image', image: { ref: image } } },
  }));
  const mirrorSets = [
    ...mirrorSet(
      'Digest',
      setName,
      mirrorRules(
        pulled.filter(({ digest }) => digest),
        mirror,
      ),
    ),
    ...mirrorSet(
      'Tag',
      setName,
      mirrorRules(
        pulled.filter(({ digest }) => !digest),
        mirror,
      ),
    ),
  ];
  const registries = registryMirrors.map(
    ({ source, mirrors }) =>
      `[[registry]]\nlocation = "${source}"\n\n[[registry.mirror]]\nlocation = "${mirrors.join()}"\ninsecure = ${plainHttp}\n`,
  );
  const hosts = distinct(pulled.map(({ registry }) => registry));

  // kubectl applies files in order of name, and the policy must be in force before the catalog is.
  return new Map([
    ['1-olm-config.yaml', yaml([config])],
    ['2-catalog-sources.yaml', yaml(sources)],
    ['olm-v1/cluster-catalogs.yaml', yaml(clusterCatalogs)],
    ['openshift/mirror-sets.yaml', yaml(mirrorSets)],
    ['registries.conf', registries.join('\n')],
    ...hosts.map((host) => [`containerd/${host}/hosts.toml`, hostsFile(options)] as const),
  ]);
}
