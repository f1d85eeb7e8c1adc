import pLimit from 'p-limit';
import type { ByteStream } from '../content/bytes.ts';
import { MANIFEST_TYPES, OCI_INDEX } from '../content/manifest.ts';
import { undefinedOn } from '../errors.ts';
import type { PullOptions } from '../options.ts';
import { formatReference, type Reference } from '../reference.ts';
import { fetchRoot } from '../registry/pull.ts';
import { Repository } from '../registry/repository.ts';
import { listIndex, referrersByApi } from '../registry/signature-artifacts.ts';
import { uploadBlob } from '../registry/upload.ts';
import { treeSourceOf } from './source.ts';
import {
  allFinished,
  createTurns,
  DEFAULT_PARALLEL,
  type CopyTarget,
  type TransferOptions,
} from './target.ts';
import {
  descriptorOf,
  newTree,
  readBlob,
  readTree,
  type ImageBlob,
  type ImageTree,
} from './tree.ts';

const SIGNATURE_TAG = /^sha\d+-[a-f\d]+\.sig$/;
const orAbsent = undefinedOn('IMAGE_NOT_FOUND');

/** Registries delete what has no tag. `sha256-<hex>` is taken: it lists an image's referrers. */
const keepingTag = (digest: string) => `digest-${digest.split(':')[1]?.slice(0, 64)}`;

async function holds(repository: Repository, name: string, { digest }: ImageTree) {
  const headers = { accept: MANIFEST_TYPES.join(', ') };
  const call = { method: 'HEAD', path: `manifests/${name}`, headers } as const;
  const message = (await repository.request(call).catch(orAbsent))?.message.resume();
  return message && (name === digest || message.headers['docker-content-digest'] === digest);
}

async function putManifest(repository: Repository, name: string, { bytes, mediaType }: ImageTree) {
  const call = { path: `manifests/${name}`, headers: { 'content-type': mediaType }, body: bytes };
  (await repository.request({ method: 'PUT', ...call })).message.resume();
}

/** A registry without the referrers API leaves it to its clients to list them under a tag. */
async function listAsReferrer(repository: Repository, subject: string, tree: ImageTree) {
  const isListed = ({ digest }: { digest: string }) => digest === tree.digest;
  if ((await referrersByApi(repository, subject))?.some(isListed)) return;
  const tag = subject.replace(':', '-');
  const listed = (await listIndex(repository, `manifests/${tag}`).catch(orAbsent)) ?? [];
  if (listed.some(isListed)) return;
  const { config, artifactType = config?.mediaType, annotations } = tree.document;
  const manifests = [...listed, { ...descriptorOf(tree), artifactType, annotations }];
  await putManifest(
    repository,
    tag,
    newTree({ schemaVersion: 2, mediaType: OCI_INDEX, manifests }),
  );
}

/** One tag holds all of an image's signatures, so those made at the target must not be lost. */
async function withSignaturesAt(repository: Repository, tag: string, tree: ImageTree) {
  const root = await fetchRoot(repository, tag).catch(orAbsent);
  if (!root) return tree;
  const present = await readTree(treeSourceOf(repository), root);
  const lackedBy = (one: ImageTree, other: ImageTree) => {
    const had = new Set(one.document.layers?.map((layer) => JSON.stringify(layer)));
    return other.document.layers?.filter((layer) => !had.has(JSON.stringify(layer))) ?? [];
  };
  const theirs = lackedBy(tree, present);
  if (theirs.length === 0) return tree;
  if (lackedBy(present, tree).length === 0) return present;
  const layers = [...(tree.document.layers ?? []), ...theirs];
  return newTree({ ...tree.document, layers }, { blobs: tree.blobs });
}

/** Copies images to registries. A layer that several share is sent once, and then mounted. */
export function registryTarget(options: PullOptions & TransferOptions = {}): CopyTarget {
  const limit = pLimit(options.parallel ?? DEFAULT_PARALLEL);
  const inTurn = createTurns();
  const repositories = new Map<string, Repository>();
  /** The repositories that are known to hold a blob, by its registry and digest. */
  const holders = new Map<string, Set<string>>();

  /** The last bytes wait for the digest's check, since a registry may accept what it has whole. */
  async function* counted(blob: ImageBlob): ByteStream {
    let held: Uint8Array | undefined;
    for await (const bytes of readBlob(blob)) {
      options.onBytes?.(bytes.length);
      if (held) yield held;
      held = bytes;
    }
    if (held) yield held;
  }

  async function putBlob(target: Repository, blob: ImageBlob): Promise<void> {
    const { registry, repository } = target.reference;
    const key = `${registry}@${blob.digest}`;
    const known = holders.get(key) ?? new Set();
    holders.set(key, known);
    const send = () =>
      limit(
        uploadBlob,
        target,
        { ...blob, read: () => counted(blob) },
        known.values().next().value,
      );
    const ensure = async () => {
      if (!known.has(repository)) await send();
      known.add(repository);
    };
    // Only the first copy is waited for. Mounts of it run side by side.
    await inTurn(key, async () => known.size > 0 || ensure());
    await inTurn(`${key} ${repository}`, ensure);
  }

  async function putTree(target: Repository, name: string, tree: ImageTree): Promise<void> {
    if (await holds(target, name, tree)) {
      const { registry, repository } = target.reference;
      for (const { digest } of tree.blobs) {
        const key = `${registry}@${digest}`;
        holders.set(key, (holders.get(key) ?? new Set<string>()).add(repository));
      }
      return;
    }
    await allFinished([
      ...tree.children.map((child) => putTree(target, child.digest, child)),
      ...tree.blobs.map((blob) => putBlob(target, blob)),
    ]);
    await putManifest(target, name, tree);
  }

  function repositoryOf({ registry, repository }: Reference): Repository {
    const name = formatReference({ registry, repository });
    const found = repositories.get(name) ?? new Repository(name, options, 'pull,push');
    repositories.set(name, found);
    return found;
  }

  return {
    async put(reference, tree) {
      const target = repositoryOf(reference);
      const { tag } = reference;
      const subject = tree.document.subject?.digest;
      if (tag && SIGNATURE_TAG.test(tag)) {
        await inTurn(formatReference(reference), async () =>
          putTree(target, tag, await withSignaturesAt(target, tag, tree)),
        );
      } else await putTree(target, tag ?? (subject ? tree.digest : keepingTag(tree.digest)), tree);
      if (subject) {
        await inTurn(`${target.name} ${subject}`, () => listAsReferrer(target, subject, tree));
      }
    },
  };
}
