import { digestOf } from '../content/bytes.ts';
import { readConfig, type ImageConfig, type RunConfig } from '../content/image.ts';
import {
  asOciLayer,
  localArchitecture,
  OCI_CONFIG,
  OCI_LAYER,
  OCI_MANIFEST,
} from '../content/manifest.ts';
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
}

async function uploadNew(target: Repository, mediaType: string, bytes: Buffer) {
  const digest = digestOf(bytes);
  await uploadBlob(target, { digest, size: bytes.length, read: () => [bytes] });
  return { mediaType, digest, size: bytes.length };
}

async function copyBase(image: string, options: PullOptions, target: Repository) {
  const { store, manifest } = await openManifest(image, options);
  for (const layer of manifest.layers) {
    await uploadBlob(target, { ...layer, read: () => store.blob(layer) });
  }
  const layers = manifest.layers.map(asOciLayer);
  return { layers, config: await readConfig(manifest, store) };
}

/** Builds an image for this machine's processor, with no daemon, and resolves to its digest. */
export async function pushImage(
  reference: string,
  recipe: ImageRecipe,
  options: PullOptions = {},
): Promise<string> {
  const target = new Repository(reference, options, 'pull,push');
  const base = recipe.base ? await copyBase(recipe.base, options, target) : null;
  const layer = await buildLayer(recipe.files);
  const config: ImageConfig = {
    architecture: base?.config.architecture ?? localArchitecture(),
    os: 'linux',
    config: { ...base?.config.config, ...recipe.config },
    rootfs: { type: 'layers', diff_ids: [...(base?.config.rootfs?.diff_ids ?? []), layer.diffId] },
  };
  const manifest = {
    schemaVersion: 2,
    mediaType: OCI_MANIFEST,
    config: await uploadNew(target, OCI_CONFIG, Buffer.from(JSON.stringify(config))),
    layers: [...(base?.layers ?? []), await uploadNew(target, OCI_LAYER, layer.bytes)],
  };
  const body = Buffer.from(JSON.stringify(manifest));
  const digest = digestOf(body);
  const path = `manifests/${target.reference.tag ?? digest}`;
  const headers = { 'content-type': OCI_MANIFEST };
  (await target.request({ method: 'PUT', path, headers, body })).message.resume();
  return digest;
}
