import { digestOf, parseJson, readAll } from '../content/bytes.ts';
import {
  isDescriptor,
  MANIFEST_TYPES,
  OCI_MANIFEST,
  type Descriptor,
} from '../content/manifest.ts';
import { undefinedOn } from '../errors.ts';
import type { PullOptions } from '../options.ts';
import { storeOf } from './pull.ts';
import { Repository } from './repository.ts';

const SIGSTORE_BUNDLE = 'application/vnd.dev.sigstore.bundle';
const MAX_REFERRERS = 64;
const MAX_PAGES = 10;

export interface SignatureLayer extends Descriptor {
  readonly annotations?: Readonly<Record<string, string>>;
}

/** A manifest in which cosign keeps signatures of an image. Nothing in it is verified yet. */
export interface SignatureArtifact {
  /** Under a tag, as cosign 2 signs, or a Sigstore bundle that refers to the image, as cosign 3 does. */
  readonly format: 'tag' | 'bundle';
  /** `sha256-<hex>.sig`, in the tag format. */
  readonly tag?: string;
  readonly digest: string;
  readonly mediaType: string;
  /** The manifest as the registry holds it. */
  readonly bytes: Buffer;
  readonly layers: readonly SignatureLayer[];
  readLayer(layer: SignatureLayer): Promise<Buffer>;
}

type Referrer = Descriptor & { readonly artifactType?: unknown };

const isBundleType = (type: unknown) => String(type).startsWith(SIGSTORE_BUNDLE);

async function getDocument(repository: Repository, path: string) {
  const headers = { accept: MANIFEST_TYPES.join(', ') };
  const { message, url } = await repository.request({ method: 'GET', path, headers });
  const next = /<([^>]+)>;\s*rel="?next/.exec(String(message.headers.link))?.[1];
  const bytes = await readAll(message, `A signature of ${repository.name}`);
  return {
    bytes,
    next: next && URL.canParse(next, url.href) ? new URL(next, url).href : undefined,
  };
}

function descriptorsIn(bytes: Buffer, field: 'layers' | 'manifests', name: string) {
  const list = parseJson<Record<string, unknown>>(bytes, `A signature of ${name}`)[field];
  return Array.isArray(list) ? list.filter(isDescriptor) : [];
}

function artifactOf(repository: Repository, bytes: Buffer) {
  const what = `A signature of ${repository.name}`;
  const { mediaType } = parseJson<{ mediaType: unknown }>(bytes, what);
  return {
    digest: digestOf(bytes),
    mediaType: typeof mediaType === 'string' ? mediaType : OCI_MANIFEST,
    bytes,
    layers: descriptorsIn(bytes, 'layers', repository.name),
    readLayer: (layer: Descriptor) => readAll(storeOf(repository).blob(layer), what),
  };
}

export async function listIndex(repository: Repository, first: string): Promise<Referrer[]> {
  const referrers: Referrer[] = [];
  let path: string | undefined = first;
  for (let pages = 0; path && pages < MAX_PAGES; pages++) {
    const { bytes, next } = await getDocument(repository, path);
    referrers.push(...descriptorsIn(bytes, 'manifests', repository.name));
    path = next;
  }
  return referrers;
}

export function referrersByApi(repository: Repository, digest: string) {
  // Registries without this API refuse it in many ways.
  return listIndex(repository, `referrers/${digest}`).catch(
    undefinedOn('IMAGE_NOT_FOUND', 'REGISTRY_ERROR', 'LOGIN_REFUSED', 'INVALID_IMAGE'),
  );
}

async function referrersOf(repository: Repository, digest: string): Promise<Referrer[]> {
  const listed = await referrersByApi(repository, digest);
  if (listed?.length) return listed;
  const tagged = listIndex(repository, `manifests/${digest.replace(':', '-')}`);
  return (await tagged.catch(undefinedOn('IMAGE_NOT_FOUND'))) ?? [];
}

async function bundleArtifacts(repository: Repository, digest: string) {
  // Some indexes misreport the type, so it only sets the order, and the manifest decides.
  const rank = ({ artifactType }: Referrer) => (isBundleType(artifactType) ? 0 : 1);
  const referrers = (await referrersOf(repository, digest)).sort((a, b) => rank(a) - rank(b));
  const found = await Promise.all(
    referrers.slice(0, MAX_REFERRERS).map(async (referrer): Promise<SignatureArtifact[]> => {
      const stream = storeOf(repository).manifest(referrer);
      const bytes = await readAll(stream, `A signature of ${repository.name}`).catch(
        undefinedOn('IMAGE_NOT_FOUND'),
      );
      const artifact = bytes && artifactOf(repository, bytes);
      const isBundle = artifact?.layers.some(({ mediaType }) => isBundleType(mediaType));
      return artifact && isBundle ? [{ ...artifact, format: 'bundle' }] : [];
    }),
  );
  return found.flat();
}

async function tagArtifacts(repository: Repository, digest: string): Promise<SignatureArtifact[]> {
  const tag = `${digest.replace(':', '-')}.sig`;
  const found = await getDocument(repository, `manifests/${tag}`).catch(
    undefinedOn('IMAGE_NOT_FOUND'),
  );
  return found ? [{ ...artifactOf(repository, found.bytes), format: 'tag', tag }] : [];
}

/** What cosign has attached to `digest` in the repository of `image`. No mirror is asked. */
export async function listSignatureArtifacts(
  image: string,
  digest: string,
  options: PullOptions = {},
): Promise<SignatureArtifact[]> {
  return signatureArtifactsIn(new Repository(image, options), digest);
}

export async function signatureArtifactsIn(repository: Repository, digest: string) {
  // One after the other, so that one login serves both.
  const tagged = await tagArtifacts(repository, digest);
  return [...tagged, ...(await bundleArtifacts(repository, digest))];
}
