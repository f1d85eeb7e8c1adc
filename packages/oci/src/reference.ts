import { OciError, quoted } from './errors.ts';

/** An image reference with Docker's defaults filled in. */
export interface Reference {
  /** The host, with its port if it has one. */
  readonly registry: string;
  readonly repository: string;
  /** `latest` if the text has neither a tag nor a digest. */
  readonly tag?: string;
  readonly digest?: string;
}

export const DOCKER_HUB = 'docker.io';

const MAX_NAME_LENGTH = 255;
const PARTS = /^([^@]*?)(?::(\w[\w.-]{0,127}))?(?:@(.*))?$/s;
const HOST_LABEL = '[a-z\\d](?:[a-z\\d-]*[a-z\\d])?';
const HOST = new RegExp(
  `^(?:${HOST_LABEL}(?:\\.${HOST_LABEL})*|\\[[a-f\\d:]+\\])(?::\\d{1,5})?$`,
  'i',
);
const PATH_PART = /^[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*$/;

/** Whether the text is a SHA-256 or SHA-512 digest. */
export function isDigest(text: unknown): text is string {
  return typeof text === 'string' && /^(?:sha256:[a-f\d]{64}|sha512:[a-f\d]{128})$/.test(text);
}

/** The one name of a registry that goes by several. */
export function canonicalRegistry(host: string): string {
  const lower = host.toLowerCase();
  return lower === 'index.docker.io' || lower === 'registry-1.docker.io' ? DOCKER_HUB : lower;
}

function read(text: string): Reference | undefined {
  if (text.length > 4 * MAX_NAME_LENGTH) return undefined;
  const [, name = '', tag, digest] = PARTS.exec(text) ?? [];
  if (name.length > MAX_NAME_LENGTH || (digest !== undefined && !isDigest(digest)))
    return undefined;

  const [first = '', ...rest] = name.split('/');
  const hasHost = rest.length > 0 && (first === 'localhost' || /[.:]/.test(first));
  const registry = hasHost ? canonicalRegistry(first) : DOCKER_HUB;
  const path = hasHost ? rest : [first, ...rest];
  if (!HOST.test(registry) || !URL.canParse(`https://${registry}`)) return undefined;
  if (!path.every((part) => PATH_PART.test(part))) return undefined;
  if (registry === DOCKER_HUB && path.length === 1) path.unshift('library');

  const repository = path.join('/');
  if (digest === undefined) return { registry, repository, tag: tag ?? 'latest' };
  return { registry, repository, ...(tag && { tag }), digest };
}

export function isReference(text: string): boolean {
  return read(text) !== undefined;
}

export function parseReference(text: string): Reference {
  const reference = read(text);
  if (reference) return reference;
  throw new OciError(
    'INVALID_REFERENCE',
    `${quoted(text)} is not an image reference. Write host/path:tag or host/path@sha256:<digest>, ` +
      'with the path in lower case and no scheme.',
  );
}

export function formatReference({ registry, repository, tag, digest }: Reference): string {
  return `${registry}/${repository}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}

/** The scopes that a rule for this image may name, most specific first. `*` is for every image. */
export function scopesOf({ registry, repository, tag, digest }: Reference): string[] {
  const name = `${registry}/${repository}`;
  const parts = name.split('/');
  const labels = registry.replace(/:\d+$/, '').split('.');
  return [
    ...(digest ? [`${name}@${digest}`] : []),
    ...(tag ? [`${name}:${tag}`] : []),
    ...parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('/')),
    ...labels.map((_, dropped) => ['*', ...labels.slice(dropped + 1)].join('.')),
  ];
}
