import { digestOf, parseJson, readAll, verified, type ByteStream } from '../content/bytes.ts';
import {
  isDescriptor,
  MAX_INDEX_DEPTH,
  MAX_LAYERS,
  OCI_INDEX,
  OCI_MANIFEST,
  type Descriptor,
} from '../content/manifest.ts';
import { OciError } from '../errors.ts';

/** A manifest or an index, as far as copying reads it. */
export interface ManifestDocument {
  readonly schemaVersion?: number;
  readonly mediaType?: string;
  readonly artifactType?: unknown;
  readonly manifests?: readonly Annotated[];
  readonly config?: Annotated;
  readonly layers?: readonly Annotated[];
  readonly subject?: Descriptor;
  readonly annotations?: Readonly<Record<string, string>>;
}

export type Annotated = Descriptor & Pick<ManifestDocument, 'annotations' | 'artifactType'>;

/** A layer or a config, and where to get it. */
export interface ImageBlob extends Descriptor {
  /** Where it is, for messages. */
  readonly origin: string;
  /** The bytes from `offset` on. They are not verified. */
  read(offset: number): ByteStream | Iterable<Uint8Array>;
}

/** A manifest with all that it refers to. Only the manifests are in memory. */
export interface ImageTree extends Descriptor {
  readonly mediaType: string;
  readonly bytes: Buffer;
  readonly document: ManifestDocument;
  /** The images of an index, in its order. */
  readonly children: readonly ImageTree[];
  readonly blobs: readonly ImageBlob[];
}

/** A repository or a directory, read by digest. */
export interface TreeSource {
  readonly name: string;
  read(folder: 'manifests' | 'blobs', digest: string, offset: number): ByteStream;
}

const MAX_MANIFESTS = 1024;
/** Their licence keeps such layers out of registries, and nodes fetch them elsewhere. */
const FOREIGN_LAYER = /\.foreign\.|\.nondistributable\./;

/** Reads the manifests below `root`, which the caller has verified. */
export function readTree(
  source: TreeSource,
  root: { readonly digest: string; readonly bytes: Buffer },
): Promise<ImageTree> {
  const what = `The manifest of ${source.name}`;
  const invalid = (problem: string) =>
    new OciError('INVALID_IMAGE', `${what} ${problem}. Build and push it with a current tool.`);
  let listed = 0;

  async function visit(digest: string, bytes: Buffer, depth: number): Promise<ImageTree> {
    const document: ManifestDocument = parseJson(bytes, what);
    const { schemaVersion, manifests, config, layers } = document;
    if (schemaVersion === 1) throw invalid("is in Docker's retired schema 1");
    const parts: unknown = manifests ?? (Array.isArray(layers) && [config].concat(layers));
    if (!Array.isArray(parts) || !parts.every(isDescriptor)) {
      throw invalid('does not describe an image');
    }
    const node = { ...treeOf(bytes, document), digest };
    if (!manifests) {
      if (parts.length > MAX_LAYERS + 1) throw invalid(`has more than ${MAX_LAYERS} layers`);
      const stored = parts.filter(({ mediaType = '' }) => !FOREIGN_LAYER.test(mediaType));
      const read = (part: Descriptor) => (offset: number) =>
        source.read('blobs', part.digest, offset);
      const blobs = stored.map((part) => ({ ...part, origin: source.name, read: read(part) }));
      return { ...node, blobs };
    }
    if (depth >= MAX_INDEX_DEPTH) throw invalid('nests indexes too deeply');
    if ((listed += parts.length) > MAX_MANIFESTS) {
      throw invalid(`lists more than ${MAX_MANIFESTS} images`);
    }
    const children = parts.map(async (part) =>
      visit(part.digest, await readManifest(source, part), depth + 1),
    );
    return { ...node, children: await Promise.all(children) };
  }

  return visit(root.digest, root.bytes, 0);
}

export function readManifest(source: TreeSource, part: { digest: string; size?: number }) {
  const stream = verified(source.read('manifests', part.digest, 0), part, source.name);
  return readAll(stream, `The manifest of ${source.name}`);
}

function treeOf(bytes: Buffer, document: ManifestDocument): ImageTree {
  const mediaType = document.mediaType ?? (document.manifests ? OCI_INDEX : OCI_MANIFEST);
  const descriptor = { mediaType, digest: digestOf(bytes), size: bytes.length };
  return { ...descriptor, bytes, document, children: [], blobs: [] };
}

/** A new manifest or index, over parts that exist. */
export function newTree(
  document: ManifestDocument,
  parts: Partial<Pick<ImageTree, 'children' | 'blobs'>> = {},
): ImageTree {
  return { ...treeOf(Buffer.from(JSON.stringify(document)), document), ...parts };
}

export function descriptorOf({ mediaType, digest, size }: Descriptor): Descriptor {
  return { mediaType, digest, size };
}

/** The tree's own manifest, then all below it. */
export function manifestsOf(tree: ImageTree): ImageTree[] {
  return [tree, ...tree.children.flatMap(manifestsOf)];
}

/** The size of some images together. What they share counts once. */
export function sizeOf(trees: readonly ImageTree[]): number {
  const parts = trees.flatMap(manifestsOf).flatMap((tree) => [tree, ...tree.blobs]);
  const sizes = new Map(parts.map(({ digest, size }) => [digest, size]));
  return [...sizes.values()].reduce((sum, size) => sum + size, 0);
}

/** A blob's bytes. The stream throws instead of ending unless they have its digest. */
export function readBlob(blob: ImageBlob): ByteStream {
  return verified(blob.read(0), blob, blob.origin);
}

/**
 * A new index of only the images for `platforms`, each `os/architecture[/variant]`. It is the same
 * tree if nothing is left out, and undefined if nothing is left.
 */
export function narrowTree(tree: ImageTree, platforms: readonly string[]): ImageTree | undefined {
  const { manifests } = tree.document;
  if (!manifests || platforms.length === 0) return tree;
  const isWanted = ({ platform }: Descriptor) =>
    !platform ||
    platforms.some((wanted) =>
      `${platform.os}/${platform.architecture}/${platform.variant ?? ''}/`.startsWith(`${wanted}/`),
    );
  const wanted = new Set(manifests.filter(isWanted).map(({ digest }) => digest));
  const isKept = ({ digest, annotations }: Annotated) =>
    wanted.has(annotations?.['vnd.docker.reference.digest'] ?? digest);
  const kept = manifests.filter(isKept);
  if (kept.length === manifests.length) return tree;
  if (kept.length === 0) return undefined;
  const children = tree.children.filter((child) => kept.some((m) => m.digest === child.digest));
  return newTree({ ...tree.document, manifests: kept }, { children });
}

/** A blob that is in memory. */
export function blobOf(mediaType: string, bytes: Buffer): ImageBlob {
  const read = (offset: number) => [bytes.subarray(offset)];
  return { mediaType, digest: digestOf(bytes), size: bytes.length, origin: 'a new image', read };
}
