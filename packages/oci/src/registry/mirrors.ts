import { OciError } from '../errors.ts';
import type { PullOptions, RegistryRule } from '../options.ts';
import { formatReference, parseReference, scopesOf } from '../reference.ts';
import { Repository } from './repository.ts';

interface Location {
  readonly image: string;
  readonly insecure: boolean;
}

/** Where to look for an image, in order: the mirrors of the most specific rule, then its source. */
export function locationsOf(image: string, rules: readonly RegistryRule[]): Location[] {
  const { tag, ...untagged } = parseReference(image);
  const reference = untagged.digest ? untagged : { ...untagged, tag };
  const rule = scopesOf(reference)
    .map((scope) => rules.find(({ prefix }) => prefix === scope))
    .find(Boolean);
  if (!rule) return [{ image, insecure: false }];

  const name = formatReference(reference);
  const matched = rule.prefix.startsWith('*') ? reference.registry : rule.prefix;
  const at = (location = matched, insecure = false) => ({
    image: location + name.slice(matched.length),
    insecure,
  });
  // A tag that was pinned to its digest is still to be had where the tag was.
  const unfit = reference.digest ? !tag && 'tag-only' : 'digest-only';
  const mirrors = rule.mirrors
    .filter(({ serves }) => serves !== unfit)
    .map(({ location, insecure }) => at(location, insecure));
  return rule.blocked ? mirrors : [...mirrors, at(rule.location, rule.insecure)];
}

/** Resolves with what `read` gives at the first of an image's locations where it succeeds. */
export async function atFirstLocation<T>(
  image: string,
  options: PullOptions,
  read: (repository: Repository) => Promise<T>,
): Promise<T> {
  const failures: OciError[] = [];
  for (const location of locationsOf(image, (await options.registryRules?.()) ?? [])) {
    const insecureRegistries = [
      ...(options.insecureRegistries ?? []),
      ...(location.insecure ? [parseReference(location.image).registry] : []),
    ];
    try {
      return await read(new Repository(location.image, { ...options, insecureRegistries }));
    } catch (error) {
      if (!(error instanceof OciError)) throw error;
      failures.push(error);
    }
  }
  const last = failures.at(-1);
  if (!last) {
    throw new OciError(
      'REGISTRY_BLOCKED',
      `The registry of ${image} is blocked, and no mirror serves it. Add a mirror, or lift the block.`,
    );
  }
  if (failures.length === 1) throw last;
  const messages = failures.map(({ message }) => message).join(' ');
  throw new OciError(last.code, `No location of ${image} gave it. ${messages}`, last);
}
