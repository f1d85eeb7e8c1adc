import { OciError } from '../errors.ts';
import { isDigest } from '../reference.ts';
import { parseJson, readAll, type ByteStream } from './bytes.ts';

export const OCI_MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
export const OCI_INDEX = 'application/vnd.oci.image.index.v1+json';
export const OCI_CONFIG = 'application/vnd.oci.image.config.v1+json';
export const OCI_LAYER = 'application/vnd.oci.image.layer.v1.tar+gzip';
const DOCKER_LAYER = 'application/vnd.docker.image.rootfs.diff.tar.gzip';
export const MANIFEST_TYPES = [
  OCI_MANIFEST,
  OCI_INDEX,
  'application/vnd.docker.distribution.manifest.v2+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
];

export const MAX_INDEX_DEPTH = 4;
export const MAX_LAYERS = 256;

export interface Descriptor {
  readonly mediaType?: string;
  readonly digest: string;
  readonly size: number;
  readonly platform?: {
    readonly os?: string;
    readonly architecture?: string;
    readonly variant?: string;
  };
}

export interface ImageManifest {
  readonly config: Descriptor;
  readonly layers: readonly Descriptor[];
}

/** Where an image's parts come from: a registry or an archive. Streams are verified. */
export interface ContentStore {
  readonly name: string;
  manifest(descriptor: Descriptor): ByteStream;
  blob(descriptor: Descriptor): ByteStream;
}

/** This machine's processor, by the name that images use. */
export function localArchitecture(): string {
  const renamed: Record<string, string> = { x64: 'amd64', ia32: '386', ppc64: 'ppc64le' };
  return renamed[process.arch] ?? process.arch;
}

/** A layer as an OCI manifest lists it. */
export function asOciLayer<Layer extends Descriptor>(layer: Layer): Layer {
  return layer.mediaType === DOCKER_LAYER ? { ...layer, mediaType: OCI_LAYER } : layer;
}

export function isDescriptor(value: unknown): value is Descriptor {
  const { digest, size } = Object(value) as Partial<Descriptor>;
  return isDigest(digest) && Number.isSafeInteger(size);
}

/**
 * The best image of an index: this processor's, else any other, since bundles and catalogs are the
 * same on all. Attestations, whose platform is "unknown", are never chosen.
 */
export function choosePlatform(
  manifests: readonly Descriptor[],
  architecture: string,
): Descriptor | undefined {
  const linux = manifests.filter(({ platform }) => (platform?.os ?? 'linux') === 'linux');
  return (
    linux.find(({ platform }) => platform?.architecture === architecture) ??
    linux[0] ??
    manifests.find(({ platform }) => platform?.os !== 'unknown')
  );
}

/** Follows a manifest or an index down to one image's manifest. */
export async function resolveManifest(root: Buffer, store: ContentStore): Promise<ImageManifest> {
  const what = `The manifest of ${store.name}`;
  const invalid = (problem: string) =>
    new OciError('INVALID_IMAGE', `${what} ${problem}. Build and push it with a current tool.`);

  let bytes = root;
  for (let depth = 0; depth <= MAX_INDEX_DEPTH; depth++) {
    const document = parseJson<Record<string, unknown>>(bytes, what);
    const { schemaVersion, manifests, config, layers } = document;
    if (schemaVersion === 1) throw invalid("is in Docker's retired schema 1");
    if (!Array.isArray(manifests)) {
      if (!isDescriptor(config) || !Array.isArray(layers) || !layers.every(isDescriptor)) {
        throw invalid('does not describe an image');
      }
      if (layers.length > MAX_LAYERS) throw invalid(`has more than ${MAX_LAYERS} layers`);
      return { config, layers };
    }
    const chosen = choosePlatform(manifests.filter(isDescriptor), localArchitecture());
    if (!chosen) throw invalid('lists no image');
    bytes = await readAll(store.manifest(chosen), what);
  }
  throw invalid('nests indexes too deeply');
}
