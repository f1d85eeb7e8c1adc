import { digestOf, parseJson, readAll } from '../content/bytes.ts';
import { readConfig, type ImageConfig, type RunConfig } from '../content/image.ts';
import {
  asOciLayer,
  isDescriptor,
  localArchitecture,
  OCI_CONFIG,
  OCI_INDEX,
  OCI_LAYER,
  OCI_MANIFEST,
  resolveManifest,
  type ContentStore,
  type Descriptor,
  type ImageManifest,
} from '../content/manifest.ts';
import { OciError } from '../errors.ts';
import type { PullOptions } from '../options.ts';
import { openManifest } from '../registry/pull.ts';
import { Repository } from '../registry/repository.ts';
import { uploadBlob } from '../registry/upload.ts';
import { buildLayer, type LayerFiles } from './layer.ts';

export type { LayerFiles } from './layer.ts';

export interface ImageRecipe {
  /** The files of the top layer. */
  readonly files: LayerFiles;
  /** The image to build on. Without one, the image starts empty. */
  readonly base?: string | undefined;
  /** Each field replaces that of the base. */
  readonly config?: RunConfig | undefined;
  /** What an image with no base is marked as. The default is this machine's processor. */
  readonly architecture?: string | undefined;
}

async function uploadNew(target: Repository, mediaType: string, bytes: Buffer) {
  const digest = digestOf(bytes);
  await uploadBlob(target, { digest, size: bytes.length, read: () => [bytes] });
  return { mediaType, digest, size: bytes.length };
}

type Base = { readonly store: ContentStore; readonly manifest: ImageManifest };
type Layer = Awaited<ReturnType<typeof buildLayer>>;

async function copyBase({ store, manifest }: Base, target: Repository) {
  for (const layer of manifest.layers) {
    await uploadBlob(target, { ...layer, read: () => store.blob(layer) });
  }
  const layers = manifest.layers.map(asOciLayer);
  return { layers, config: await readConfig(manifest, store) };
}

async function putManifest(target: Repository, mediaType: string, fields: object, tag?: string) {
  const body = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, ...fields }));
  const digest = digestOf(body);
  const headers = { 'content-type': mediaType };
  const path = `manifests/${tag ?? digest}`;
  (await target.request({ method: 'PUT', path, headers, body })).message.resume();
  return { mediaType, digest, size: body.length };
}

interface Parts extends Pick<ImageRecipe, 'architecture'> {
  readonly from: Base | undefined;
  readonly layer: Layer;
  readonly run: RunConfig | undefined;
}

async function pushOne(
  target: Repository,
  { from, layer, run, architecture = localArchitecture() }: Parts,
  tag?: string,
) {
  const base = from && (await copyBase(from, target));
  const platform = { architecture: base?.config.architecture ?? architecture, os: 'linux' };
  const config: ImageConfig = {
    ...platform,
    config: { ...base?.config.config, ...run },
    rootfs: { type: 'layers', diff_ids: [...(base?.config.rootfs?.diff_ids ?? []), layer.diffId] },
  };
  const manifest = {
    config: await uploadNew(target, OCI_CONFIG, Buffer.from(JSON.stringify(config))),
    layers: [...(base?.layers ?? []), await uploadNew(target, OCI_LAYER, layer.bytes)],
  };
  return { ...(await putManifest(target, OCI_MANIFEST, manifest, tag)), platform };
}

/** Builds an image for this machine's processor, with no daemon, and resolves to its digest. */
export async function pushImage(
  reference: string,
  recipe: ImageRecipe,
  options: PullOptions = {},
): Promise<string> {
  const target = new Repository(reference, options, 'pull,push');
  const from = recipe.base ? await openManifest(recipe.base, options) : undefined;
  const { files, config: run, architecture } = recipe;
  const parts = { from, layer: await buildLayer(files), run, architecture };
  return (await pushOne(target, parts, target.reference.tag)).digest;
}

/** A recipe whose files run on any processor. */
export interface PortableRecipe extends ImageRecipe {
  readonly base: string;
  /** The default is amd64 and arm64. */
  readonly architectures?: readonly string[] | undefined;
}

/**
 * Builds on each of the base's Linux images that is of a wanted architecture, and pushes an index of
 * them. A base that is no index gives one image. Resolves to the digest, and to what it runs on.
 */
export async function pushPortableImage(
  reference: string,
  { base, files, config: run, architectures = ['amd64', 'arm64'] }: PortableRecipe,
  options: PullOptions = {},
): Promise<{ digest: string; architectures: string[] }> {
  const target = new Repository(reference, options, 'pull,push');
  const { tag } = target.reference;
  const opened = await openManifest(base, options);
  const { root, store } = opened;
  const layer = await buildLayer(files);
  const what = `The manifest of ${store.name}`;
  const { manifests: listed } = parseJson<{ manifests?: Descriptor[] }>(root, what);
  if (!listed) {
    const { digest, platform } = await pushOne(target, { from: opened, layer, run }, tag);
    return { digest, architectures: [platform.architecture] };
  }

  const manifests = [];
  for (const wanted of architectures) {
    const entry = listed
      .filter(isDescriptor)
      .find(({ platform }) => platform?.os === 'linux' && platform.architecture === wanted);
    if (!entry) continue;
    const manifest = await resolveManifest(await readAll(store.manifest(entry), what), store);
    manifests.push(await pushOne(target, { from: { store, manifest }, layer, run }));
  }
  if (manifests.length === 0) {
    const message = `${store.name} has no Linux image for ${architectures.join(' or ')}. Use another base.`;
    throw new OciError('INVALID_IMAGE', message);
  }
  const { digest } = await putManifest(target, OCI_INDEX, { manifests }, tag);
  return { digest, architectures: manifests.map(({ platform }) => platform.architecture) };
}
