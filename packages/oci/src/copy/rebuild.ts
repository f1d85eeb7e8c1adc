import { readJson } from '../content/bytes.ts';
import type { ImageConfig, RunConfig } from '../content/image.ts';
import {
  asOciLayer,
  localArchitecture,
  OCI_CONFIG,
  OCI_INDEX,
  OCI_LAYER,
  OCI_MANIFEST,
} from '../content/manifest.ts';
import { tarEntries } from '../content/tar.ts';
import { buildLayer, type LayerFiles } from '../push/layer.ts';
import { blobOf, descriptorOf, newTree, readBlob, type ImageBlob, type ImageTree } from './tree.ts';

export interface Rebuild {
  /** The files of the new top layer. */
  readonly files: LayerFiles;
  /** Directories, with no leading slash. A layer that holds nothing else is left out. */
  readonly obsolete: readonly string[];
  /** Gives how the new image runs, from how the old one did. */
  configure(config: RunConfig): RunConfig;
}

async function holdsOnly(layer: ImageBlob, directories: readonly string[]): Promise<boolean> {
  const isBelow = (path: string, parent: string) => !parent || `${path}/`.startsWith(`${parent}/`);
  let found = false;
  for await (const { path, type } of tarEntries(readBlob(layer), layer.origin)) {
    if (directories.some((directory) => isBelow(path, directory))) found = true;
    else if (type !== 'directory' || !directories.some((each) => isBelow(each, path))) return false;
  }
  return found;
}

/**
 * A new image on the layers of `base`, for each of its platforms, or from nothing. The same input
 * always gives the same digest.
 */
export async function rebuildTree(
  base: ImageTree | undefined,
  recipe: Rebuild,
): Promise<ImageTree> {
  const top = await buildLayer(recipe.files);

  async function rebuildImage(image: ImageTree | undefined): Promise<ImageTree> {
    const [oldConfig, ...oldLayers] = image?.blobs ?? [];
    const old = oldConfig
      ? await readJson<ImageConfig & { history: unknown }>(readBlob(oldConfig), 'An image config')
      : { architecture: localArchitecture(), os: 'linux' };
    const obsolete = await Promise.all(oldLayers.map((each) => holdsOnly(each, recipe.obsolete)));
    const isKept = (_: unknown, index: number) => !obsolete[index];
    const diffIds = [...(old.rootfs?.diff_ids ?? []).filter(isKept), top.diffId];
    const settings = {
      ...old,
      config: recipe.configure(old.config ?? {}),
      rootfs: { type: 'layers', diff_ids: diffIds },
      history: undefined,
    };
    const config = blobOf(OCI_CONFIG, Buffer.from(JSON.stringify(settings)));
    const layers = [...oldLayers.filter(isKept).map(asOciLayer), blobOf(OCI_LAYER, top.bytes)];
    const parts = { config: descriptorOf(config), layers: layers.map(descriptorOf) };
    const document = { schemaVersion: 2, mediaType: OCI_MANIFEST, ...parts };
    return newTree(document, { blobs: [config, ...layers] });
  }

  async function rebuild(tree: ImageTree | undefined): Promise<ImageTree> {
    if (!tree?.document.manifests) return rebuildImage(tree);
    const children = [];
    const manifests = [];
    for (const [index, { platform }] of tree.document.manifests.entries()) {
      // An attestation speaks of the old image.
      if (platform?.os === 'unknown') continue;
      const child = await rebuild(tree.children[index]);
      children.push(child);
      manifests.push({ ...descriptorOf(child), platform });
    }
    return newTree({ schemaVersion: 2, mediaType: OCI_INDEX, manifests }, { children });
  }

  return rebuild(base);
}
