import type { PullOptions } from '../options.ts';
import { atFirstLocation } from '../registry/mirrors.ts';
import { download, fetchRoot, foundAt } from '../registry/pull.ts';
import type { Repository } from '../registry/repository.ts';
import { signatureArtifactsIn } from '../registry/signature-artifacts.ts';
import { readTree, type ImageTree, type TreeSource } from './tree.ts';

/** A signature of an image. One without a tag refers to the image as its subject. */
export interface SignatureTree {
  readonly tag?: string | undefined;
  readonly tree: ImageTree;
}

export interface RemoteImage {
  readonly tree: ImageTree;
  /** What cosign has attached to the image, or to one of its platforms. */
  signaturesOf(digest: string): Promise<SignatureTree[]>;
}

export function treeSourceOf(repository: Repository): TreeSource {
  return {
    name: repository.name,
    read: (folder, digest, offset) => download(repository, `${folder}/${digest}`, offset),
  };
}

/** Fetches the manifests of an image, for all its platforms. Layers are fetched when copied. */
export function openTree(reference: string, options: PullOptions = {}): Promise<RemoteImage> {
  return atFirstLocation(reference, options, async (repository) => {
    const source = treeSourceOf(repository);
    const root = await fetchRoot(repository);
    await options.checkImage?.(foundAt(repository, reference, root.digest));
    return {
      tree: await readTree(source, root),
      async signaturesOf(digest) {
        const artifacts = await signatureArtifactsIn(repository, digest);
        return Promise.all(
          artifacts.map(async (each) => ({ tag: each.tag, tree: await readTree(source, each) })),
        );
      },
    };
  });
}
